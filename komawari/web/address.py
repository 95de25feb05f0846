"""The address at which a browser finds the server, with a token wherever other machines can reach it."""

import ipaddress
import os
import re
import secrets
import sys

import ifaddr
import segno

from comicpage.errors import require

TOKEN_VARIABLE = "KOMAWARI_TOKEN"


def token_for(listening: str) -> str:
    """The user's own token, or else a new random one for an IP address beyond loopback, and none for loopback."""
    if own := os.environ.get(TOKEN_VARIABLE):
        require(bool(re.fullmatch(r"[\w-]{16,}", own, re.A)), f"{TOKEN_VARIABLE}: give 16 or more of A-Z a-z 0-9 _ -")
        return own
    return "" if ipaddress.ip_address(listening).is_loopback else secrets.token_urlsafe(16)


def addresses(host: str, port: int, token: str) -> list[str]:
    """For a host that stands for every interface, one for each, with the likeliest home network first."""
    hosts = _interfaces(ipv6=host == "::") if host in ("", "0.0.0.0", "::") else [host]
    return [f"http://{f'[{name}]' if ':' in name else name}:{port}/{token}{'/' * bool(token)}" for name in hosts]


def _interfaces(ipv6: bool) -> list[str]:
    own = (ip for adapter in ifaddr.get_adapters() for ip in adapter.ips if ip.is_IPv6 == ipv6)
    found = (ipaddress.ip_address(ip.ip if isinstance(ip.ip, str) else ip.ip[0]) for ip in own)
    reachable = [str(ip) for ip in found if not (ip.is_loopback or ip.is_link_local)]
    # Containers' bridges lie in 172.16/12, and no phone can reach those.
    return sorted(reachable, key=lambda ip: (not ip.startswith("192.168."), ip.startswith("172."))) or ["localhost"]


def show_qr_code(address: str) -> None:
    """On standard error, in half blocks where its encoding has them."""
    segno.make(address, micro=False).terminal(sys.stderr, compact="utf" in (sys.stderr.encoding or "").lower())
