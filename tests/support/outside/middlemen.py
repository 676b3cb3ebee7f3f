"""What stands between the parts of a real deployment: a connection pooler and a proxy, each on loopback."""

import contextlib
import socket

from support.programs import Program, find_program, free_port, until

PROXY_ADDRESS = "127.0.0.9"
"""Where the API sees the proxy's requests come from."""


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def _running(command, folder, port, **options):
    program = Program(command, folder / f"{port}.log", cwd=folder, **options)
    try:
        until(lambda: is_listening(port), 60, program.output)
        yield port
    finally:
        program.kill()


def pgbouncer(postgres):
    """Gives its port. It is in transaction mode, and deals transactions out to its connections in turn."""
    port = free_port()
    (postgres.folder / "pgbouncer.ini").write_text(f"""
[databases]
* = host=127.0.0.1 port={postgres.port} user=whystars
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
server_round_robin = 1
""")
    return _running([find_program("pgbouncer"), "pgbouncer.ini"], postgres.folder, port, **postgres.user)


def nginx(folder, port, certificate, api_port):
    """A proxy with TLS, with the headers that docs/operations.md asks for."""
    spools = "".join(f"{kind}_temp_path spool;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(f"""
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off; {spools}
  server {{
    listen 127.0.0.1:{port} ssl; ssl_certificate {certificate}; ssl_certificate_key {certificate};
    location / {{
      proxy_pass http://127.0.0.1:{api_port}; proxy_bind {PROXY_ADDRESS};
      proxy_set_header Host $http_host;
      proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
      proxy_set_header X-Forwarded-Proto $scheme;
    }}
  }}
}}
""")
    return _running([find_program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"], folder, port)
