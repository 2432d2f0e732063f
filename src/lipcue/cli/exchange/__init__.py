"""Kaldi, HTK and Praat."""
