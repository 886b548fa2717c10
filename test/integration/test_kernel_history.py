"""What the GPU ran: stored once, served whole, and told in incidents."""

import pytest

from support.nights import Nights
from support.postgres import sql
from support.runs import key, result

CONV1, CONV2, CONV3 = (key(c=c) for c in (8, 16, 32))
GEMM = {"name": "cutlass::wgrad<half, 128>", "grid": [64, 1, 1], "block": [128, 1, 1], "registers": 128}
TRANSPOSE = {"name": "nchwToNhwcKernel", "launches": 3}


def layer(problem, ms, *kernels, name="conv1", **fields):
    return result(problem, ms, layer=name, kernels=list(kernels), workspace_bytes=4096, **fields)


def explained(nights):
    return nights.server.get(f"incidents/{nights.incident()['id']}")


def test_a_list_is_stored_once_however_many_nights_and_layers_have_it(server, nights):
    nights.steady(5, [layer(CONV1, 1, GEMM), layer(CONV2, 2, GEMM), layer(CONV3, 3, GEMM, TRANSPOSE)])
    own = "(SELECT id FROM targets WHERE name = %s)"
    assert sql(server.database_url, f"SELECT count(*) FROM kernel_lists WHERE target = {own}", nights.target) == [(2,)]
    rests = f"SELECT DISTINCT rest FROM results WHERE run IN (SELECT id FROM runs WHERE target = {own})"
    assert sql(server.database_url, rests, nights.target) == [(None,)]


@pytest.mark.parametrize(
    "fields",
    [
        {"kernels": [GEMM | {"occupancy": 0.5}], "workspace_bytes": 0},
        {"note": 1, "workspace_bytes": 7, "device_id": "card", "kernels": [TRANSPOSE]},
        {"workspace_bytes": 12},
        {"kernels": "it is \"no\" list", "workspace_bytes": None},
        {"kernels": []},
    ],
)
def test_a_document_reads_back_whole_and_is_known_again(server, nights, fields):
    document = nights.document(0, [result(CONV1, 1, **fields), result(CONV2, 1)])
    served = nights.run(server.submit(document))["results"]
    assert {name: served[0][name] for name in fields} == fields
    assert "kernels" not in served[1] and "workspace_bytes" not in served[1]
    assert server.request("POST", "/api/v1/runs", document).status == 200
    document["results"][0]["kernels"] = [{"name": "other"}]
    assert server.request("POST", "/api/v1/runs", document).status == 409


@pytest.mark.parametrize(
    "after, change",
    [
        ([GEMM | {"registers": 168}], "wgrad uses 168 registers instead of 128"),
        ([TRANSPOSE, GEMM], "4 launches instead of 1, adding nchwToNhwcKernel"),
        ([{"name": "naive_wgrad"}], "another kernel, naive_wgrad instead of wgrad"),
    ],
)
def test_an_incident_says_what_changed_under_an_unchanged_solver(nights, after, change):
    nights.steady(6, [layer(CONV1, 1, GEMM)])
    nights.send(6, [layer(CONV1, 9, *after)])
    assert "with unchanged solver 110" in nights.incident()["summary"]
    assert f"; what ran changed ({change})" in nights.incident()["summary"]
    assert explained(nights)["explanation"]["kernel_changes"] == [
        {
            "change": change,
            "same_solver": True,
            "layers": 1,
            "problem": CONV1,
            "layer": "conv1",
            "before": {"kernels": [GEMM], "workspace_bytes": 4096},
            "after": {"kernels": after, "workspace_bytes": 4096},
        }
    ]


def test_another_solver_has_its_kernels_shown_but_not_in_the_sentence(nights):
    nights.steady(6, [layer(CONV1, 1, GEMM)])
    nights.send(6, [layer(CONV1, 9, TRANSPOSE, solver="102")])
    incident = explained(nights)
    assert "what ran" not in incident["summary"]
    assert [change["same_solver"] for change in incident["explanation"]["kernel_changes"]] == [False]


def test_unchanged_kernels_are_noted_and_unknown_ones_are_not(server, target):
    for name, after, noted in (("same", layer(CONV1, 9, GEMM), True), ("unknown", result(CONV1, 9), False)):
        nights = Nights(server, target + name)
        nights.steady(6, [layer(CONV1, 1, GEMM)])
        nights.send(6, [after])
        explanation = explained(nights)["explanation"]
        assert explanation["kernel_changes"] == []
        assert any("so did the kernels'" in note for note in explanation["notes"]) == noted


def model(factor, kernel, layers=4):
    return [layer(key(c=i), factor * i, kernel, name=f"conv{i}") for i in range(1, layers + 1)]


def test_a_uniform_shift_with_changed_kernels_is_not_blamed_on_the_machine(nights):
    nights.steady(6, model(1, GEMM))
    nights.send(6, model(1.5, GEMM | {"registers": 255}))
    summary = nights.incident()["summary"]
    assert "machine" not in summary
    assert "changed in conv4 wgrad (wgrad uses 255 registers instead of 128) and in 3 other layers" in summary


def test_a_broad_slowdown_compares_the_kernels_of_its_suite(nights):
    nights.steady(18, model(1, GEMM, 14))
    for night in range(18, 21):
        nights.send(night, model(1.03, GEMM | {"registers": 255}, 14))
    incident = explained(nights)
    assert incident["kind"] == "broad_slowdown"
    assert [change["layers"] for change in incident["explanation"]["kernel_changes"]] == [14]
    assert "255 registers instead of 128" in incident["summary"]


def test_a_wrong_result_names_its_new_kernel(nights):
    nights.steady(3, [layer(CONV1, 1, GEMM)])
    nights.send(3, [layer(CONV1, 1, {"name": "fast_wgrad"}, status="wrong", error=0.5)])
    assert "(another kernel, fast_wgrad instead of wgrad)" in nights.incident()["summary"]
