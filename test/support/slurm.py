"""A real Slurm of two nodes on this machine, with its own munge, ports and folders."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from support.server import free_port, wait_for

NODES = ("n0", "n1")
PATH = f"{os.environ['PATH']}:/usr/sbin"


def is_installed():
    return all(shutil.which(name, path=PATH) for name in ("munged", "slurmctld", "slurmd", "sbatch"))


class Slurm:
    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="slurm-"))
        self.folder.chmod(0o755)
        self.env = os.environ | {"PATH": PATH, "SLURM_CONF": str(self.folder / "slurm.conf")}
        self.daemons = []
        try:
            self.configure()
            files = [f"--{name}-file={self.folder}/munge.{name}" for name in ("key", "pid", "log", "seed")]
            self.start("munged", "--foreground", "--force", f"--socket={self.folder}/munge.socket", *files)
            wait_for((self.folder / "munge.socket").exists)
            self.start("slurmctld", "-D")
            for node in NODES:
                self.start("slurmd", "-D", "-N", node)
            wait_for(self.is_up)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for daemon in reversed(self.daemons):
            daemon.terminate()
            daemon.wait(timeout=60)
        shutil.rmtree(self.folder, ignore_errors=True)

    def configure(self):
        folder, user = self.folder, getpass.getuser()
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(64))
        (folder / "cgroup.conf").write_text("")
        # A node's GPU is a file that nothing opens.
        (folder / "gres.conf").write_text("Name=gpu File=/dev/null\n")
        nodes = (f"NodeName={name} NodeAddr=127.0.0.1 Port={free_port()} CPUs=1 Gres=gpu:1" for name in NODES)
        settings = [
            "ClusterName=test", f"SlurmctldHost={socket.gethostname().split('.')[0]}(127.0.0.1)",
            f"SlurmctldPort={free_port()}", "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny",
            f"SlurmUser={user}", f"SlurmdUser={user}", f"AuthInfo=socket={folder}/munge.socket",
            f"StateSaveLocation={folder}/state", f"SlurmdSpoolDir={folder}/%n",
            f"SlurmctldPidFile={folder}/slurmctld.pid", f"SlurmdPidFile={folder}/%n.pid",
            "ProctrackType=proctrack/linuxproc", "TaskPlugin=task/none", "MpiDefault=none", "MailProg=/bin/true",
            "SelectType=select/cons_tres", "GresTypes=gpu", "SlurmdParameters=config_overrides",
            "SchedulerParameters=batch_sched_delay=0,sched_interval=1", "ReturnToService=2",
            *nodes, "PartitionName=pool Nodes=ALL",
        ]
        (folder / "slurm.conf").write_text("\n".join(settings) + "\n")

    def start(self, *command):
        with (self.folder / "log").open("ab") as log:
            self.daemons.append(subprocess.Popen(command, env=self.env, stdout=log, stderr=log))

    def is_up(self):
        assert all(daemon.poll() is None for daemon in self.daemons), (self.folder / "log").read_text()
        return self.run("sinfo", "--noheader", "--Node", "--format=%T").stdout.split() == ["idle"] * len(NODES)

    def run(self, *command, **variables):
        return subprocess.run(
            command, env=self.env | variables, cwd=self.folder, capture_output=True, text=True, timeout=300
        )

    def output(self):
        """Of all jobs so far."""
        return "".join(path.read_text() for path in sorted(self.folder.glob("slurm-*.out")))
