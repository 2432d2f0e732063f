import pytest

SAMPLE_TESTS = """
import pytest

@pytest.mark.requires_program("bash")
def test_with_installed_program(): ...

@pytest.mark.requires_program("bash", "no-such-program")
def test_with_missing_program(): ...

def test_with_missing_corpus():
    pytest.skip("no corpus")
"""


@pytest.fixture
def run_sample_tests(pytester):
    pytester.makepyfile(test_sample=SAMPLE_TESTS)
    return lambda *options: pytester.runpytest_inprocess("-p", "optional_resources", *options)


def test_list_skipped_writes_ids_that_fail_on_skip_then_fails(run_sample_tests, tmp_path):
    skipped_list = tmp_path / "skipped"
    run_sample_tests(f"--list-skipped={skipped_list}").assert_outcomes(passed=1, skipped=2)

    result = run_sample_tests("--fail-on-skip", f"@{skipped_list}")
    result.assert_outcomes(failed=1, errors=1)
    result.stdout.fnmatch_lines(["*not on the PATH: no-such-program*", "*no corpus*"])
