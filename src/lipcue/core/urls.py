"""Recognising URLs, and reducing them to their host, since any other part may hold a secret."""

import re

# `pathlib` turns :// into :/, so the common schemes are also recognised before a single slash.
_SCHEME = r"\b(?:[a-z][a-z0-9+]{1,15}://|(?:https?|s?ftps?|rtsps?|rtmps?|s?rtp|srt|udp|tcp|tls):/)"
_SCHEME_PATTERN = re.compile(_SCHEME, re.IGNORECASE)
_URL_PATTERN = re.compile(rf"""{_SCHEME}\S*?(?=[:;,'")]{{0,3}}(?:\s|$))""", re.IGNORECASE)


def is_url(text: str) -> bool:
    """Return whether `text` starts with a URL scheme."""
    return bool(_SCHEME_PATTERN.match(text))


def redact_url(location: str) -> str:
    """Return the scheme, host and port of the URL in `location`, or else `location` unchanged.

    The URL extends to the end of `location`. If an @ follows the first /, ? or #, the host cannot
    be distinguished from part of an unescaped password, and only the scheme is returned.
    """
    if not (scheme := _SCHEME_PATTERN.search(location)):
        return location
    authority, *remainder = re.split(r"[/?#]", location[scheme.end() :], maxsplit=1)
    host = "..." if "@" in "".join(remainder) else authority.rpartition("@")[2]
    return f"{scheme[0].rstrip('/')}//{host}"


def redact_urls(message: str) -> str:
    """Apply `redact_url` to each whitespace-delimited URL in `message`."""
    return _URL_PATTERN.sub(lambda match: redact_url(match[0]), message)
