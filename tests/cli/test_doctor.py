from pathlib import Path


def test_it_finds_the_host_and_gives_each_absent_back_end_a_remedy(
    cli, monkeypatch, tmp_path_factory
):
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path_factory.mktemp("pocl")))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    outcome = cli("doctor", "--format", "json")
    found = {finding["check"]: finding for finding in outcome.json["findings"]}
    assert (outcome.code, found["host"]["status"]) == (0, "ok")
    assert found["cuda"]["status"] in ("absent", "unusable")
    assert found["cuda"]["remedy"]
    assert not list(Path().iterdir())
