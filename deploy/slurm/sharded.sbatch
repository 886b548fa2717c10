#!/usr/bin/env bash
#SBATCH --job-name=convwatch
#SBATCH --array=0-3
#SBATCH --nodes=1
#SBATCH --gpus-per-node=1
#SBATCH --exclusive
#SBATCH --time=04:00:00
#SBATCH --signal=B:TERM@120
#
# A night in shards, a node for each:
#   sbatch --partition=POOL --array=0-7 sharded.sbatch SERVER SUITE... [FLAG...]
# To run shard 5 of those 8 again, with the same arguments:
#   SHARDS=8 sbatch --partition=POOL --array=5 sharded.sbatch ...
# The token is read from ~/.config/convwatch/token, since Slurm may store a job's arguments and environment.
set -euo pipefail
server=${1:?the address of the server}
shift
shard=${SLURM_ARRAY_TASK_ID:?submit this as a job array}/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}

CONVWATCH_TOKEN=$(<"$HOME/.config/convwatch/token")
export CONVWATCH_TOKEN

# With exec the agent gets Slurm's signal before the time limit, and delivers what it has measured.
exec convwatch-agent run --shard "$shard" --server "$server" "$@"
