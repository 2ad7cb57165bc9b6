"""Two hosts, and a link between them that loses, cuts or slows what it carries.

Each host is a network namespace with its own /dev/shm, so DDS has no way round the link and no
two links share anything. The caller stays outside: it acts through the programs of `link_peers.py`.
"""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from harness.actions import FIBONACCI
from harness.graph import DEADLINE_SECONDS
from harness.process import Process
from harness.programs import PROGRAMS, ros_arguments
from harness.trees import write_tree

DEVICE = "wire"
NEAR, FAR = "192.0.2.1", "192.0.2.2"
POLL_SECONDS = 0.005

# Anyone but root needs a user namespace to be root in.
IS_ROOT = os.geteuid() == 0
NEW_USER = [] if IS_ROOT else ["--user", "--map-root-user"]
SAME_USER = [] if IS_ROOT else ["--user", "--preserve-credentials"]

# Packets are lost where they arrive, so the sender gets no error. RTPS has topics and services on
# odd ports. Their DATA (0x15) follows the headers and a time stamp, with or without a destination.
# They are told by their sender, since a host's own multicast comes back through the same device.
FILTER = f"""
table ip link {{
    counter lost_data {{}}
    chain fate {{}}
    chain data_fate {{}}
    chain arrivals {{
        type filter hook input priority filter
        ip saddr != $peer accept
        udp dport & 1 == 1 @th,{40 * 8},8 0x15 goto data_fate
        udp dport & 1 == 1 @th,{56 * 8},8 0x15 goto data_fate
        goto fate
    }}
}}
"""

# Unless told so, Cyclone DDS in Humble takes any free port, which the filter cannot tell.
USUAL_PORTS = "<Discovery><ParticipantIndex>auto</ParticipantIndex></Discovery>"

# The settings of each middleware, by the variable that names their file. The ports are not the
# usual ones, so a node that ignored the file would find no server.
PROFILES = {
    "FASTRTPS_DEFAULT_PROFILES_FILE": """
        <dds xmlns="http://www.eprosima.com">
          <profiles>
            <participant profile_name="test" is_default_profile="true">
              <rtps>
                <port><portBase>9400</portBase></port>
                <builtin>
                  <discovery_config>
                    <leaseDuration><sec>{seconds}</sec></leaseDuration>
                    <leaseAnnouncement><sec>1</sec></leaseAnnouncement>
                  </discovery_config>
                </builtin>
              </rtps>
            </participant>
          </profiles>
        </dds>""",
    "CYCLONEDDS_URI": """
        <CycloneDDS>
          <Domain>
            <Discovery>
              <ParticipantIndex>auto</ParticipantIndex>
              <Ports><Base>9400</Base></Ports>
              <LeaseDuration>{seconds} s</LeaseDuration>
              <SPDPInterval>1 s</SPDPInterval>
            </Discovery>
          </Domain>
        </CycloneDDS>""",
}


class LinkError(Exception):
    """A command that makes or changes the link has failed."""


def wait_until(condition, what, seconds=DEADLINE_SECONDS):
    """Returns the value of `condition()` once it is true."""
    __tracebackhide__ = True
    value = within(seconds, condition)
    assert value, f"waited {seconds} s for {what}"
    return value


def within(seconds, condition):
    """As `wait_until`, but returns the false value if the time runs out."""
    deadline = time.monotonic() + seconds
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    return value


def drive(order, attributes=""):
    """The XML of a node that sends a goal to the `Server`, whose ledger knows it by `order`."""
    return (
        f'<RosAction action="work" type="{FIBONACCI}" goal.order="{order}"'
        f' outcome="{{outcome}}" {attributes}/>'
    )


def retrying(node):
    """Runs `node` until it succeeds, and says when it does not."""
    rest = '<RosLog text="an attempt failed"/><Sleep msec="20"/><AlwaysFailure/>'
    attempt = f"<Fallback>{node}<Sequence>{rest}</Sequence></Fallback>"
    return f'<RetryUntilSuccessful num_attempts="-1">{attempt}</RetryUntilSuccessful>'


class Host:
    """One end of the link. To a `Process` it stands for the `Graph`."""

    wait_until = staticmethod(wait_until)

    def __init__(self, folder, peer, cleanup, beside=None):
        folder.mkdir()
        self.folder = folder
        self.processes = []
        self.env = os.environ | {
            "PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin",
            "PYTHONUNBUFFERED": "1",
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
            "ROS_DOMAIN_ID": "0",
            "ROS_LOG_DIR": str(folder / "log"),
            "ROS_STATIC_PEERS": peer,
        }
        # Humble has no static peers. It finds the other host by multicast, which ends at the link.
        for name in ("ROS_DISCOVERY_SERVER", "ROS_LOCALHOST_ONLY", *PROFILES):
            self.env.pop(name, None)
        self.env["CYCLONEDDS_URI"] = USUAL_PORTS

        # The namespaces last as long as `cat`, which ends with its input, and so with the caller.
        unshare = [*beside.enter, "unshare"] if beside else ["unshare", *NEW_USER]
        script = "mount -t tmpfs shm /dev/shm && echo made && exec cat"
        command = [*unshare, "--net", "--mount", "sh", "-c", script]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        holder = cleanup.enter_context(subprocess.Popen(command, text=True, **pipes))
        if (said := holder.stdout.readline().strip()) != "made":
            raise LinkError(said)
        self.pid = holder.pid
        self.enter = ["nsenter", f"--target={self.pid}", *SAME_USER, "--net", "--mount"]
        self._network = Path(f"/proc/{self.pid}/ns/net").readlink()
        cleanup.callback(self._end_programs)
        self.run("ip", "link", "set", "lo", "up")
        self.run("nft", FILTER.replace("$peer", peer))

    def run(self, *command):
        """Runs a tool here, and returns its output."""
        done = subprocess.run(
            [*self.enter, *command], env=self.env, capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise LinkError(f"{command[0]}: {done.stderr.strip()}")
        return done.stdout

    def write(self, name, text):
        path = self.folder / name
        path.write_text(text)
        return path

    def pids(self):
        """The programs that run here, with those that have lost their parent."""
        found = set()
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (process / "ns/net").readlink() == self._network:
                    found.add(int(process.name))
        return found - {self.pid}

    def lose(self, share):
        """Loses this share of the packets that arrive here, at random."""
        chance = "" if share == 1 else f"numgen random mod 1000 < {round(share * 1000)}"
        self._filter(*([chance, chance] if share else []))

    def lose_next_data(self):
        """Loses the next packet that arrives here with a message, a request or a reply in it."""
        self._filter(data=f"numgen inc mod {2**31} == 0")

    @property
    def lost_data(self):
        """How many such packets have been lost on their way here."""
        listing = json.loads(self.run("nft", "--json", "list counter ip link lost_data"))
        return listing["nftables"][-1]["counter"]["packets"]

    def limit_rate(self, bits_a_second):
        """Slows what leaves here. The queue is longer than a socket's buffer, as a radio's is."""
        bucket = ["tbf", "rate", f"{bits_a_second}bit", "burst", "10kb", "limit", "4mb"]
        self.run("tc", "qdisc", "replace", "dev", DEVICE, "root", *bucket)

    def _filter(self, data=None, others=None):
        """Loses the packets that match, in one step. An empty match is for all, None for none."""
        commands = ["flush chain ip link data_fate", "flush chain ip link fate"]
        if data is not None:
            commands.append(f"add rule ip link data_fate {data} counter name lost_data drop")
        if others is not None:
            commands.append(f"add rule ip link fate {others} drop")
        self.run("nft", "; ".join(commands))

    def _end_programs(self):
        for process in self.processes:
            process.signal(signal.SIGKILL)
            process.wait()
        for pid in self.pids():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


class Link:
    """The hosts `near` and `far`. Get one from `open_link`."""

    def __init__(self, folder, cleanup):
        self.near = Host(folder / "near", FAR, cleanup)
        self.far = Host(folder / "far", NEAR, cleanup, beside=self.near)
        self.hosts = self.near, self.far
        far_end = ["peer", "name", DEVICE, "netns", str(self.far.pid)]
        self.near.run("ip", "link", "add", DEVICE, "type", "veth", *far_end)
        for host, address in zip(self.hosts, (NEAR, FAR), strict=True):
            host.run("ip", "address", "add", f"{address}/24", "dev", DEVICE)
            host.run("ip", "link", "set", DEVICE, "up")
        # A program that starts before there is a carrier never uses the link.
        wait_until(self._has_carrier, "the link to come up")

    def lose(self, share):
        for host in self.hosts:
            host.lose(share)

    def cut(self):
        self.lose(1)

    def heal(self):
        self.lose(0)

    def set_lease(self, seconds):
        """Says how long the programs that start from now on stay in the graph when cut off."""
        for host in self.hosts:
            for name, xml in PROFILES.items():
                host.env[name] = str(host.write(f"{name}.xml", xml.format(seconds=seconds)))

    @property
    def transcript(self):
        """What each program has said, for a failure's report."""
        processes = [process for host in self.hosts for process in host.processes]
        return "\n".join(f"$ {' '.join(it.command)}\n{it.output}" for it in processes)

    def _has_carrier(self):
        listings = (host.run("ip", "--json", "link", "show", DEVICE) for host in self.hosts)
        return all(json.loads(listing)[0]["operstate"] == "UP" for listing in listings)


@contextmanager
def open_link(folder):
    """Gives a `Link` with its files in `folder`, and in the end kills all that runs on it."""
    with ExitStack() as cleanup:
        try:
            link = Link(folder, cleanup)
        except (LinkError, FileNotFoundError) as cause:
            needs = "root or user namespaces, and unshare, nsenter, ip and nft"
            raise LinkError(f"a link between network namespaces needs {needs}: {cause}") from None
        yield link


class Guest(Process):
    """A program on a host. It dies with the thread that started it, even if that is killed."""

    def __init__(self, host, *command):
        super().__init__(host, [*host.enter, "setpriv", "--pdeathsig=KILL", *command])


class Node(Guest):
    """The node, on the tree `main`. Keywords are its parameters."""

    def __init__(self, host, main, *, blackboard=None, programs=PROGRAMS, **parameters):
        parameters |= {"tree_file": write_tree(host, main, f"tree{len(host.processes)}.xml")}
        parameters |= {f"blackboard.{key}": value for key, value in (blackboard or {}).items()}
        parameters.setdefault("on_finish", "idle")
        super().__init__(host, programs / "tickwood_node", *ros_arguments("", parameters))

    def guardians(self):
        """The process IDs of the guardians on its host."""
        found = []
        for pid in self.graph.pids():
            with suppress(OSError):
                if Path(f"/proc/{pid}/comm").read_text() == "tickwood_guard\n":
                    found.append(pid)
        return found


class Peer(Guest):
    """A role of `link_peers.py`, and the ledger that it prints. Keywords are the role's."""

    def __init__(self, host, role, **options):
        self._events, self._read = [], 0
        program = Path(__file__).with_name("link_peers.py")
        super().__init__(host, sys.executable, program, role, json.dumps(options))
        self.wait_for_output('"ready"')

    def events(self, what, **fields):
        """The ledger's entries of one kind that have these fields, oldest first."""
        with self._log.open("rb") as log:
            log.seek(self._read)
            *lines, unfinished = log.read().split(b"\n")
            self._read = log.tell() - len(unfinished)
        self._events += [json.loads(line) for line in lines if line.startswith(b'{"what"')]
        wanted = (fields | {"what": what}).items()
        return [event for event in self._events if wanted <= event.items()]

    def wait_for(self, what, **fields):
        """Returns the first such entry."""
        __tracebackhide__ = True
        return wait_until(lambda: self.events(what, **fields), f"{what} {fields}")[0]


class Server(Peer):
    """The server of `drive`. A goal is asked, started, awaited, told to stop, and ended."""

    def __init__(self, host, **options):
        super().__init__(host, "server", **options)

    def orders(self, what):
        return [event["order"] for event in self.events(what)]

    @property
    def unfinished(self):
        """The orders of the goals that have arrived and not ended."""
        asked = self.orders("asked")
        for order in self.orders("ended"):
            with suppress(ValueError):
                asked.remove(order)
        return asked


class Operator(Peer):
    """Calls the services of the node on its host."""

    def __init__(self, host):
        path = host.folder / "calls"
        os.mkfifo(path)
        self._path = path
        super().__init__(host, "operator", calls=str(path))

    def order(self, service):
        """Calls ~/start or ~/halt, and returns the time at which the request left."""
        return self._call(service=service)

    def set(self, key, value):
        self._call(service="set_parameters", key=key, value=value)

    def _call(self, **call):
        number = len(self.events("called"))
        # Unlike opening it only to write, this does not hang if the program has died.
        with self._path.open("r+b", buffering=0) as calls:
            calls.write(f"{json.dumps(call)}\n".encode())
        reply = self.wait_for("called", number=number)
        assert reply["success"], f"{call} failed"
        return reply["sent"]
