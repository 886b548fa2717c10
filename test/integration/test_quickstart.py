import re
import subprocess

from support.paths import BIN, ROOT


def test_the_quick_start_catches_the_slowdown_that_it_staged():
    command = [ROOT / "deploy" / "quickstart.sh", "--exit", "--bin", BIN]
    done = subprocess.run(command, capture_output=True, text=True, timeout=1800)
    assert done.returncode == 0, done.stdout + done.stderr
    before, staged = done.stdout.split("STAGED")
    assert re.findall(r"night-(\d): 69 results: 69 ok", before) == ["1", "2", "3", "4"]
    assert "Verdict: fail" not in before
    assert "Verdict: fail" in staged and "so it is the library" in staged
    assert re.search(r"Incident \d+ \(open\): .*wgrad", staged)
    assert re.search(r"http://127\.0\.0\.1:\d+/incidents/\d+", staged)
