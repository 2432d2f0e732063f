"""Kaldi and HTK models, in and out."""
