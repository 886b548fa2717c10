#!/usr/bin/env bash
#SBATCH --job-name=convwatch
#SBATCH --gpus=1
#SBATCH --exclusive
#SBATCH --time=04:00:00
#SBATCH --signal=B:TERM@120
#
# sbatch --partition=POOL nightly.sbatch SERVER SUITE [FLAG...]
# The token is read from ~/.config/convwatch/token, since Slurm may store a job's arguments and environment.
set -euo pipefail
server=${1:?the address of the server}
suite=${2:?a suite, such as resnet50}
shift 2

CONVWATCH_TOKEN=$(<"$HOME/.config/convwatch/token")
export CONVWATCH_TOKEN

# With exec the agent gets Slurm's signal before the time limit, and delivers what it has measured.
exec convwatch-agent run "$suite" --server "$server" "$@"
