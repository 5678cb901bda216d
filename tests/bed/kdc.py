"""A real MIT Kerberos KDC for one realm. Nothing in its configuration leaves this machine."""

import os
import shutil
import subprocess

from tests.bed.service import Service
from tests.bed.support import LOOPBACK

_LIBRARY_DEFAULTS = """\
[libdefaults]
  default_realm = {realm}
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_uri_lookup = false
  dns_canonicalize_hostname = false
  rdns = false
  qualify_shortname = ""
  udp_preference_limit = 1
[realms]
"""

_KDC_CONF = """\
[kdcdefaults]
  kdc_listen = {address}
  kdc_tcp_listen = {address}
[realms]
  {realm} = {{
    database_name = {folder}/principals
    key_stash_file = {folder}/stash
    default_principal_flags = +preauth
  }}
[logging]
  kdc = STDERR
"""


def write_krb5_conf(path, ports):
    """`ports` has the KDC of each realm, the default realm's first."""
    realms = [
        f"  {realm} = {{\n    kdc = {LOOPBACK}:{port}\n  }}\n" for realm, port in ports.items()
    ]
    path.write_text(_LIBRARY_DEFAULTS.format(realm=next(iter(ports))) + "".join(realms))
    return path


def _program(name):
    return shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")


class Kdc(Service):
    def __init__(self, folder, realm):
        super().__init__(folder)
        self.realm = realm
        self.krb5_conf = self.folder / "krb5.conf"

    def prepare(self):
        if self.krb5_conf.exists():
            return
        write_krb5_conf(self.krb5_conf, {self.realm: self.port})
        (self.folder / "kdc.conf").write_text(
            _KDC_CONF.format(
                address=f"{LOOPBACK}:{self.port}", realm=self.realm, folder=self.folder
            )
        )
        self._run("kdb5_util", "create", "-s", "-P", "master")

    def command(self):
        return [_program("krb5kdc"), "-n"]

    def environment(self):
        return os.environ | {
            "KRB5_CONFIG": str(self.krb5_conf),
            "KRB5_KDC_PROFILE": str(self.folder / "kdc.conf"),
        }

    def admin(self, *words):
        self._run("kadmin.local", *words)

    def add(self, name, *options):
        """Makes a principal, and returns the keys with which Tarn logs in as it."""
        keytab = self.folder / f"{name.replace('/', '.')}.keytab"
        self.admin("addprinc", "-randkey", *options, name)
        self.admin("ktadd", "-k", keytab, name)
        return {"PRINCIPAL": f"{name}@{self.realm}", "KEYTAB": keytab, "KRB5CONF": self.krb5_conf}

    def trust(self, other):
        """Lets the other realm's users reach this one's services, and gives them a krb5.conf."""
        for kdc in (self, other):
            kdc.admin("addprinc", "-pw", "shared", f"krbtgt/{self.realm}@{other.realm}")
        write_krb5_conf(other.krb5_conf, {other.realm: other.port, self.realm: self.port})
        with other.krb5_conf.open("a") as conf:
            conf.write(f"[domain_realm]\n  localhost = {self.realm}\n")

    def logins(self, principal):
        """How many times it has granted the principal a ticket-granting ticket."""
        lines = self.log_path.read_text().splitlines()
        return sum("AS_REQ" in line and "ISSUE" in line and principal in line for line in lines)

    def _run(self, program, *arguments):
        result = subprocess.run(
            [_program(program), *arguments], env=self.environment(), capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
