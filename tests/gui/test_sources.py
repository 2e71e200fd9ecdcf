import stat
import sys

import pytest

from lipcore.media.devices import CameraInfo
from lipcore.profile import store
from support.qt_helpers import trigger_menu_item, wait_until


def _list_files_containing(home, text):
    files = [path for path in home.iterdir() if path.is_file() and text.encode() in path.read_bytes()]
    assert sys.platform == "win32" or all(stat.S_IMODE(path.stat().st_mode) == 0o600 for path in files)
    return [path.name for path in files]


def test_last_source_and_profile_are_restored_and_the_password_file_is_private(
    open_main_window, live_window, stream_server, profile_path, home_directory
):
    store.create_profile(store.get_profile_path("a first in the list"), live_window.profile_service.profile)
    live_window.capture_service.open_source(stream_server.url.replace("//", "//me:secret@") + "/secret")
    wait_until(lambda: stream_server.name in live_window.status_bar.details_label.text())
    assert "secret" not in live_window.status_bar.details_label.text()
    live_window.shut_down()
    stream_server.last_request = None
    second_window = open_main_window()
    assert (second_window.capture_service.source.name, wait_until(lambda: second_window.profile_service.path)) == (
        stream_server.name,
        profile_path,
    )
    assert wait_until(lambda: stream_server.last_request)[0] == "/video/secret"
    assert _list_files_containing(home_directory, "secret") == ["stream-address"]


@pytest.mark.parametrize("source", [None, "demo"])
def test_stream_address_is_migrated_out_of_old_settings(open_main_window, stream_server, home_directory, source):
    home_directory.mkdir(exist_ok=True)
    (home_directory / "settings.ini").write_text(f"[General]\nsource={stream_server.url}/secret\n")
    assert open_main_window(source).capture_service.source.name == (source or stream_server.name)
    assert _list_files_containing(home_directory, "secret") == ["stream-address"]


@pytest.mark.parametrize("paths", [("first", "second"), ("", "")])
def test_second_of_two_cameras_with_the_same_name_is_restored(
    open_main_window, stream_server, home_directory, monkeypatch, paths
):
    cameras = [CameraInfo(70, "Cam", paths[0]), CameraInfo(72, "Cam", paths[1])]
    for module in ("lipcore.media.camera", "lipspike.services.capture_service", "lipspike.gui.source_menu"):
        monkeypatch.setattr(f"{module}.list_cameras", lambda: cameras)
    monkeypatch.setattr("lipcore.media.camera.Camera.frames", lambda _: (frame for frame in ()))
    window = open_main_window(f"{stream_server.url}/secret")
    trigger_menu_item(window.source_menu, "Cam (72)")
    window.shut_down()
    second_window = open_main_window()
    second_window.source_menu.aboutToShow.emit()
    assert [action.text() for action in second_window.source_menu.actions() if action.isChecked()] == ["Cam (72)"]
    assert second_window.capture_service.source.find_device() == cameras[1] and not _list_files_containing(
        home_directory, "secret"
    )
