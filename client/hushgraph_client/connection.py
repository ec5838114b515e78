"""Opening a connection that keeps the invite's token safe."""

import ipaddress
import os
import ssl

import httpx

from hushgraph_client.errors import UnsafeConnection


def checked_address(url: str, allow_http: bool) -> httpx.URL:
    """A collector's address, if it uses TLS, stays on this machine, or is explicitly allowed."""
    try:
        address = httpx.URL(url)
        address.raw_host.decode().encode("idna")
        host = address.host
    except (httpx.InvalidURL, UnicodeError) as error:
        raise UnsafeConnection(f"The invite's address is invalid: {error}") from None
    has_extras = address.userinfo or "?" in url or "#" in url
    if not host or has_extras or not 0 <= (address.port or 0) < 2**16:
        raise UnsafeConnection("The invite's address must be a host, with only a port and a path.")
    if address.scheme != "https" and not allow_http and not is_local(url):
        raise UnsafeConnection(
            f"The invite leads to {host} over plain HTTP, where anyone on the way could read your "
            "token and answer as you. Ask for an https invite, or pass --allow-http on a network "
            "that you trust."
        )
    return address


def connect(url: str, ca_file: str | os.PathLike[str] | None = None) -> httpx.Client:
    """An HTTP client for one collector. Over plain HTTP, a proxy would read the token."""
    return httpx.Client(verify=tls_context(url, ca_file), trust_env=url.startswith("https:"))


def tls_context(url: str, ca_file: str | os.PathLike[str] | None) -> ssl.SSLContext:
    """With `ca_file`, it trusts that authority and no other."""
    if not url.startswith("https:"):
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # never used, so it loads no authorities
    try:
        return ssl.create_default_context(cafile=ca_file) if ca_file else httpx.create_ssl_context()
    except OSError as error:
        raise UnsafeConnection(f"Cannot read PEM certificates from {ca_file}: {error}") from None


def is_local(url: str) -> bool:
    host = httpx.URL(url).host
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
