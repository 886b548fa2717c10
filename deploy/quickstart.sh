#!/usr/bin/env bash
# Installs what is missing, builds, and shows convwatch catching a real slowdown on this machine.
set -euo pipefail

usage() {
  cat <<'EOF'
usage: quickstart.sh [--exit] [--port N] [--data-dir DIR] [--bin DIR]
  --exit          stop the server at the end; by default it keeps serving
  --port N        default: 8080, or the next free port
  --data-dir DIR  keep the history there; by default it is removed at the end
  --bin DIR       use the programs in DIR; by default a source tree is built, and a tarball uses its own
EOF
}

die() {
  echo "quickstart: $1" >&2
  exit "${2:-1}"
}

serve=true port="" data="" bin=""
while [ $# -gt 0 ]; do
  case "$1" in
    --exit) serve=false ;;
    --port) port=${2:?--port needs a number} && shift ;;
    --data-dir) data=${2:?--data-dir needs a folder} && shift ;;
    --bin) bin=${2:?--bin needs a folder} && shift ;;
    -h | --help) usage && exit ;;
    *) usage >&2 && die "unknown argument '$1'" 2 ;;
  esac
  shift
done

here=$(realpath "$(dirname "$0")")
if [ -z "$bin" ] && [ -x "$here/bin/convwatch-agent" ]; then
  bin=$here/bin # in the portable package
elif [ -z "$bin" ]; then
  root=$(dirname "$here")
  bin=$(cd "$root" && realpath -m "${CONVWATCH_BUILD:-build}/bin")
  "$root/scripts/install-deps" build
  # shellcheck source=scripts/toolchain.sh
  . "$root/scripts/toolchain.sh"
  if [ -f "$bin/../CMakeCache.txt" ]; then
    "$root/scripts/build"
  else
    "$root/scripts/build" -DCONVWATCH_TESTS=OFF
  fi
fi
agent=$bin/convwatch-agent
PATH=$bin/../libexec/convwatch/tools:$PATH

work=$(mktemp -d)
server=""
finish() {
  if [ -n "$server" ] && kill "$server" 2>/dev/null; then wait "$server" || true; fi
  rm -rf "$work"
}
trap finish EXIT
trap 'exit 130' INT TERM HUP
export CONVWATCH_SPOOL=$work/spool
unset CONVWATCH_TOKEN

is_listening() {
  (exec 3<>"/dev/tcp/127.0.0.1/$1") 2>/dev/null
}

# Started by root, PostgreSQL runs as another user, who may not reach a package in root's home.
lend_postgres() {
  local package=$bin/.. postgres folder
  postgres=$(compgen -G "$package/libexec/convwatch/postgresql-*") && [ "$(id -u)" -eq 0 ] || return 0
  folder=$(realpath "$package")
  while [[ $folder != / && $(stat -c %A "$folder") == *[xt] ]]; do folder=$(dirname "$folder"); done
  [ "$folder" != / ] || return 0
  mkdir -p "$work/libexec/convwatch"
  cp -r "$package/lib" "$work"
  cp -r "$postgres" "$work/libexec/convwatch/postgresql"
  chmod -R a+rX "$work"
  export CONVWATCH_POSTGRES_BIN=${CONVWATCH_POSTGRES_BIN:-$work/libexec/convwatch/postgresql/bin}
}

start_server() {
  if [ -z "$port" ]; then
    port=8080
    while is_listening "$port"; do port=$((port + 1)); done
  fi
  ! is_listening "$port" || die "port $port is taken"
  url=http://127.0.0.1:$port
  "$bin/convwatch-server" --data-dir "${data:-$work/data}" --listen "127.0.0.1:$port" --no-auth \
    >"$work/server.log" 2>&1 &
  server=$!
  until curl -fs --noproxy '*' -o /dev/null "$url/readyz"; do
    kill -0 "$server" 2>/dev/null || die "the server did not start: $(cat "$work/server.log")"
    sleep 0.2
  done
}

# Measures one problem to learn which back end is the best one here, and sizes the nights to it.
choose_workload() {
  "$agent" run resnet50 --batch 1 --layer conv1 --direction fwd --quiet --out "$work/probe.json" >/dev/null
  target=$(jq -r .target "$work/probe.json")
  library=$(jq -r .environment.library_path "$work/probe.json")
  # A target of its own, so that a kept history never mixes two demonstrations.
  target=$target.demo-$(date +%m%d-%H%M%S)
  if [[ $target == *.onednn.* ]]; then
    workload=(resnet50 --backend onednn --batch 1 --sample-budget 0.04)
    # Other load can make a fast solver look several times slower, but never as slow as the reference code.
    slowdown=20
    # Threads that wait for each other turn any other load on the machine into a slowdown.
    export OMP_NUM_THREADS=1
  else
    workload=(resnet50 --batch 256 --dtype fp16 --layout nhwc)
    slowdown=3
  fi
}

# night NUMBER [FLAG...] gives the agent's exit code, and ends the script unless the run was delivered.
night() {
  local number=$1 code=0
  shift
  "$agent" run "${workload[@]}" --quiet --server "$url" --target "$target" --build "night-$number" \
    --build-date "$(date -u -d "$((nights + 1 - number)) days ago" +%FT%TZ)" --out "$work/night.json" \
    --control-library "$library" --control-budget 10 "$@" >"$work/night.txt" 2>&1 || code=$?
  [ "$code" -le 1 ] || die "night $number did not run: $(cat "$work/night.txt")"
  return "$code"
}

# Prints the wgrad solvers to withdraw: conv1's pick, and any that would stand in for it at under $slowdown times its time.
fast_wgrad_solvers() {
  "$agent" run "${workload[@]}" --layer conv1 --direction wgrad --all-solvers --quiet --fail-on never \
    --out "$work/solvers.json" >/dev/null
  jq -r --argjson slowdown "$slowdown" '.results[0] | (.time_ms | min) as $pick
    | [., (.candidates // [])[] | select(.status == "ok") | {id: .solver.id, ms: (.time_ms | min)}]
    | (map(.ms) | max) as $slowest
    | .[0], (.[1:][] | select(.ms < $slowdown * $pick and .ms < $slowest)) | .id' "$work/solvers.json"
}

nights=4
lend_postgres
start_server
echo
choose_workload
echo "Running $nights nights of ResNet-50 on $(jq -r '.environment | "\(.device) with \(.library) \(.library_version)"' "$work/probe.json")."
echo "Every time and error is measured now; only the build dates are set back, a day for each night."
echo "A layer that looks slower is measured in turns with the last good build, which tells the library from the machine."
for number in $(seq "$nights"); do
  # What the control leaves open waits for the next night: a plain rerun would meet the same burst of other work.
  night "$number" --reruns 0 || true
  echo "  night-$number: $(grep -E '^[0-9]+ results|^Verdict' "$work/night.txt" | paste -sd ' ')"
  sed -n 's/^ *Incident /    Incident /p' "$work/night.txt"
done

mapfile -t withdrawn < <(fast_wgrad_solvers)
[ "${#withdrawn[@]}" -gt 0 ] || die "found no wgrad solver to withdraw"
denials=()
for solver in "${withdrawn[@]}"; do denials+=(--deny-solver "wgrad/$solver"); done
echo
echo "STAGED: the next night withdraws the fast wgrad solvers, as a bad gate in the library would:"
echo "  ${denials[*]}"
echo
if night $((nights + 1)) "${denials[@]}"; then die "the staged night was not flagged: $(cat "$work/night.txt")"; fi
sed -n '/^Verdict/,$p' "$work/night.txt" | grep -vE '^ +(suspected|note) '

echo
if $serve; then
  echo "Dashboard: $url (Ctrl-C stops the server)"
  wait "$server"
else
  echo "Stopping the server; without --exit it would keep serving at $url"
fi
