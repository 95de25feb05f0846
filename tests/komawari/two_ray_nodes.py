"""Runs a `generate` command on a private Ray of two nodes, and kills one of them while it writes a shard.

python two_ray_nodes.py OUT COMMAND...

It has a process of its own, because Ray reads the settings that keep it on loopback only when it is first imported.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

from comicpage.runtime.engines import sealed_ray_environment

NODE = {"num_cpus": 1, "resources": {"TPU": 0}, "node_ip_address": "127.0.0.1", "include_dashboard": False}
NOTICE_DEATH_SOON = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 1000}


def is_at_work(node):
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    try:
        return any("_run_ray_task" in " ".join(child.cmdline()) for child in raylet.children(recursive=True))
    except psutil.Error:
        return False


def main(out, *command):
    with sealed_ray_environment():
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        try:
            cluster.add_node(**NODE, _system_config=NOTICE_DEATH_SOON)
            doomed = cluster.add_node(**NODE)
            assert cluster.address.startswith("127.0.0.1:")
            with subprocess.Popen([*command, "workers=2"], env=os.environ | {"RAY_ADDRESS": cluster.address}) as run:
                while not (any(Path(out).glob("shard-*")) and is_at_work(doomed)):
                    assert run.poll() is None, "it ended before the second node had work"
                    time.sleep(0.05)
                cluster.remove_node(doomed, allow_graceful=False)
            return run.returncode
        finally:
            cluster.shutdown()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
