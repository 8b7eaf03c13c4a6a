"""PostgreSQL URLs as hosting services hand them out, made fit for asyncpg."""

from typing import Any

# asyncpg would send these to the server as settings, which refuses the connection.
_NOT_FOR_ASYNCPG = {
    *("connect_timeout", "channel_binding", "gssencmode", "sslsni", "sslcompression", "tcp_user_timeout"),
    *("keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "pgbouncer"),
}


def connect_arguments(url: str, timeout: float) -> dict[str, Any]:
    """For `asyncpg.connect`. The URL's own `connect_timeout` wins over `timeout`."""
    address, _, query = url.partition("?")
    options = {option.partition("=")[0]: option for option in query.split("&") if option}
    seconds = options.get("connect_timeout", "").partition("=")[2]
    tls = {}
    if options.get("channel_binding") == "channel_binding=require":
        # asyncpg cannot bind to the channel. A checked certificate keeps out the same go-between.
        options["sslmode"] = "sslmode=verify-full"
        tls = {} if options.keys() & {"sslrootcert", "sslcert"} else {"ssl": True}  # the system's authorities
    kept = "&".join(option for name, option in options.items() if name not in _NOT_FOR_ASYNCPG)
    return {
        "dsn": f"{address}?{kept}" if kept else address,
        "timeout": (seconds.isdecimal() and int(seconds)) or timeout,
        "server_settings": {"application_name": "skilltrial"},
        **tls,
    }
