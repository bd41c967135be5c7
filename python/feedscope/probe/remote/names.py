"""What may be stored of a request: an object's name without any secret, or only the host."""

from __future__ import annotations

from _blake2 import blake2b

# Parameters that sign a request or dress its reply. They do not say which object it is for.
SIGNING_STARTS = ("x-amz-", "x-goog-", "x-xet-", "x-oss-", "response-", "oauth_")
SIGNING_NAMES = frozenset(
    [
        "signature",
        "expires",
        "awsaccesskeyid",
        "googleaccessid",
        "ossaccesskeyid",
        "key-pair-id",
        "policy",
        "x-id",
        "alt",
        "token",
        "access_token",
        "auth",
        "apikey",
        "api_key",
        "api-key",
        "jwt",
        "sig",
        "download",
    ]
)
AZURE_SIGNING_NAMES = frozenset(
    [
        "sv",
        "ss",
        "srt",
        "sp",
        "se",
        "st",
        "spr",
        "sip",
        "si",
        "sr",
        "ses",
        "skoid",
        "sktid",
        "skt",
        "ske",
        "sks",
        "skv",
        "rscc",
        "rscd",
        "rsce",
        "rscl",
        "rsct",
    ]
)
# Only a reply that holds a stored object has one of these.
STORE_HEADERS = ("x-goog-generation", "x-ms-blob-type", "x-amz-version-id", "content-range")
# What services answer in. A stored file of such a type is known by its headers or its size.
MESSAGE_TYPES = ("text/", "json", "xml", "x-www-form", "protobuf", "javascript")
LEAST_BINARY_BYTES = 128  # more than a tracking pixel
LEAST_MESSAGE_BYTES = 64 << 10


def origin_of(scheme: str, host: str, port: int | None) -> str:
    host = f"[{host}]" if ":" in host else host
    is_usual = port is None or port == (443 if scheme == "https" else 80)
    return f"{scheme}://{host}" if is_usual else f"{scheme}://{host}:{port}"


def split_url(url: str) -> tuple[str, str]:
    """Its origin without a user or password, and the rest."""
    scheme, _, rest = url.partition("://")
    end = min(at for at in (*map(rest.find, "/?#"), len(rest)) if at >= 0)
    host = rest[:end].rpartition("@")[2].removesuffix(":443" if scheme == "https" else ":80")
    return f"{scheme}://{host}", rest[end:]


def name_of(origin: str, target: str) -> str:
    """The URL without its query. What the query says about the object is kept as a hash."""
    if "?" not in target and "#" not in target and ";" not in target:
        return origin + (target or "/")
    path, _, query = target.partition("#")[0].partition("?")
    name = origin + (path.partition(";")[0] or "/")
    if not query:
        return name
    pairs = [(pair.partition("=")[0].lower(), pair) for pair in query.split("&") if pair]
    is_azure = any(key == "sig" for key, _ in pairs)
    kept = sorted(
        pair
        for key, pair in pairs
        if not (key in SIGNING_NAMES or key.startswith(SIGNING_STARTS))
        and not (is_azure and key in AZURE_SIGNING_NAMES)
    )
    if not kept:
        return name
    return f"{name}#{blake2b('&'.join(kept).encode(errors='replace'), digest_size=8).hexdigest()}"


def is_data(headers: dict[str, str], body_bytes: int) -> bool:
    """Whether a successful GET fetched stored data, and not a service's answer to a message."""
    tag = headers.get("etag")
    if tag and ("last-modified" in headers or "x-amz-request-id" in headers):
        return True
    if any(name in headers for name in STORE_HEADERS):
        return True
    kind = headers.get("content-type", "text/")
    if not any(part in kind for part in MESSAGE_TYPES):
        return body_bytes >= LEAST_BINARY_BYTES
    return body_bytes >= LEAST_MESSAGE_BYTES or (
        "last-modified" in headers and headers.get("accept-ranges") != "none"
    )
