import pytest

import start


@pytest.mark.parametrize(
    ("platform", "expected"),
    [
        (("Linux", "x86_64", "2.31", 12), "glibc 2.34 or newer; this computer has 2.31"),
        (("Linux", "x86_64", "", 12), "glibc 2.34"),
        (("Linux", "aarch64", "2.36", 11), "glibc 2.39"),
        (("Linux", "x86_64", "2.36", 10), "Python 3.11 to 3.15"),
        (("Linux", "x86_64", "2.36", 16), "Python 3.11 to 3.15"),
        (("Linux", "x86_64", "2.36", 14, True), "free-threaded"),
        (("macOS", "arm64", "13.7.1", 12), "macOS 14.0 or newer"),
        (("macOS", "x86_64", "15.1", 14), "Python 3.11 to 3.13"),
        (("Windows", "arm64", "", 11), "Python 3.12 to 3.14"),
        (("Windows", "win32", "", 12), "64-bit Python"),
    ],
)
def test_unsupported_platform_reports_the_unmet_requirement(platform, expected):
    assert expected in start.find_unmet_requirement(*platform)


@pytest.mark.parametrize(
    "platform", [("macOS", "x86_64", "14.0", 13), ("macOS", "arm64", "26.1", 15), (*start.detect_platform(), 12)]
)
def test_supported_platform_has_no_unmet_requirement(platform):
    assert start.find_unmet_requirement(*platform) == ""


def test_platform_is_checked_before_installation(monkeypatch):
    monkeypatch.setattr(start, "detect_platform", lambda: ("macOS", "arm64", "12.7"))
    monkeypatch.setattr(start.venv, "create", lambda *_, **__: pytest.fail("venv.create was called"))
    with pytest.raises(SystemExit, match="needs macOS 14"):
        start.install_environment("[never installed]")


@pytest.fixture
def install_at(tmp_path, monkeypatch):
    """Return a function that installs in a checkout, with a real venv and a fake pip, and returns whether pip ran."""
    checkout, pip_commands, create_venv = tmp_path / "first", [], start.venv.create
    (checkout / "resources").mkdir(parents=True)
    for name in ("pyproject.toml", "resources/constraints.txt"):
        (checkout / name).touch()
    monkeypatch.setattr(
        start.venv, "create", lambda path, **options: create_venv(path, **options | {"with_pip": False})
    )
    monkeypatch.setattr(start.subprocess, "call", lambda command, **_: pip_commands.append(command))

    def install_checkout(name):
        pip_commands.clear()
        monkeypatch.setattr(start, "ROOT", tmp_path / name)
        assert start.install_environment().exists()
        return bool(pip_commands)

    return install_checkout


def test_moved_checkout_is_reinstalled(install_at, tmp_path):
    assert [install_at("first"), install_at("first")] == [True, False]
    (tmp_path / "first/.venv/stale-script").touch()
    (tmp_path / "first").rename(tmp_path / "second")
    assert [install_at("second"), install_at("second")] == [True, False]
    assert not (tmp_path / "second/.venv/stale-script").exists()
    (tmp_path / "second").rename(tmp_path / "first")
    assert install_at("first")


def test_environment_without_an_interpreter_is_reinstalled(install_at):
    install_at("first")
    start.install_environment().unlink()
    assert install_at("first")
