#!/usr/bin/env bash
# Starts a one-node Slurm, runs slurm_checks.py against it, and stops it. The cluster has its own
# key, config and state in a temporary folder, and listens on the loopback address only.
# It needs Debian's packages: apt-get install slurmctld slurmd slurm-client munge
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
python=$root/.venv/bin/python
PATH=$PATH:/usr/sbin

for program in munged mungekey slurmctld slurmd sbatch; do
    if ! command -v "$program" > /dev/null; then
        echo "no $program: apt-get install slurmctld slurmd slurm-client munge" >&2
        exit 2
    fi
done

# Slurm can listen on every address, or on the one that the host name resolves to.
host=$(hostname -s)
address=$("$python" -c 'import socket; print(socket.gethostbyname(socket.gethostname()))')
if [[ $address != 127.* ]]; then
    echo "$host resolves to $address, and this cluster must listen on loopback only" >&2
    exit 2
fi
read -r controller_port node_port < <("$python" -c '
import socket, sys
held = [socket.create_server((sys.argv[1], 0)) for _ in range(2)]
print(*(one.getsockname()[1] for one in held))' "$address")

work=$(mktemp -d)
daemons=()
unset "${!SLURM_@}" "${!SBATCH_@}" "${!SQUEUE_@}" "${!SCANCEL_@}"
export SLURM_CONF=$work/slurm.conf

stop() {
    if [ ${#daemons[@]} = 3 ]; then
        timeout 10 scancel --user "$(id -un)" || true
        for _ in $(seq 20); do
            [ -n "$(timeout 5 squeue --noheader)" ] || break
            sleep 0.5
        done
    fi
    for pid in "${daemons[@]}"; do
        kill "$pid" 2> /dev/null && wait "$pid" || true
    done
    rm -rf "$work"
}
trap stop EXIT

start() {
    "$@" > "$work/$1.log" 2>&1 &
    daemons=("$!" "${daemons[@]}")
}

await() {
    for _ in $(seq 120); do
        if "$@" 2> /dev/null; then return; fi
        sleep 0.5
    done
    tail -n 20 "$work"/*.log >&2
    echo "Slurm did not start" >&2
    exit 1
}

node_is_idle() { [ "$(sinfo --noheader --format=%t)" = idle ]; }

chmod 755 "$work"
mkdir "$work/state" "$work/spool"
cat > "$SLURM_CONF" << END
ClusterName=test
SlurmctldHost=$host($address)
SlurmctldPort=$controller_port
SlurmdPort=$node_port
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
KillWait=5
NodeName=node1 NodeHostname=$host NodeAddr=$address $(slurmd -C | grep -o 'CPUs=.*ThreadsPerCore=[0-9]*')
PartitionName=main Nodes=node1 Default=YES MaxTime=10 State=UP
END

mungekey --create --keyfile "$work/munge.key"
start munged --foreground --key-file "$work/munge.key" --socket "$work/munge.socket" \
    --pid-file "$work/munged.pid" --seed-file "$work/munged.seed"
await test -S "$work/munge.socket"
start slurmctld -D
start slurmd -D -N node1
await node_is_idle

echo "$(sinfo --version) is up on $address"
STEADYBENCH_TEST_DAEMONS="${daemons[*]}" "$python" -m pytest --quiet "$root/tests/external/slurm_checks.py" "$@"
