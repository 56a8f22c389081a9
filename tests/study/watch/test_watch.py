import http.client
import json
import math
import os
import shutil
import threading
import time
from contextlib import closing, contextmanager

import numpy as np
import pytest
from numpy.testing import assert_allclose

from enose.rig import RigError
from enose.rig.acquisition import Supervision, run_plan
from enose.rig.events import Event
from enose.rig.journal.writer import JournalWriter
from enose.study.watch.server import WatchServer
from enose.study.watch.view import view_of
from support.tick_rig import Script, TickRig, plan_of

MARKUP = "<img src=x><b>b</b>"
BLUE_PIXELS = """
return [...document.querySelectorAll("canvas")].map((canvas) => {
  const rgba = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
  return rgba.filter((red, at) => at % 4 === 0 && rgba[at + 2] - red > 100).length;
});
"""


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "journal.sqlite"


def run(journal, plan, actions=(), rig=None, **options):
    script = Script(actions)
    observers = [JournalWriter(journal, MARKUP, {}, {}, **options), script]
    run_plan(rig or TickRig(block_frames=2), plan, observers, Supervision(script.operator))


@contextmanager
def serving(journal):
    with WatchServer(journal) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


def test_the_view_follows_the_run(journal, monkeypatch):
    monkeypatch.setattr("enose.rig.journal.status.SILENCE_S", 1e6)
    views = []
    looks = {tick: lambda: views.append(view_of(journal, 600)) for tick in (40, 175, 177)}
    run(journal, plan_of("abc", preheat_s=100), looks | {176: "skip"})
    preheat, exposure, after_skip = views
    assert preheat["headline"] == "Preheat, 60 s left"
    assert exposure["headline"] == "Cycle 2: b. Phase: sample, 15 s left"
    assert exposure["progress"].startswith("1 of 3 cycles")
    assert after_skip["progress"].startswith("1 of 2 cycles")
    assert exposure["exposures_s"] == [(110, 130), (170, 175)]
    assert exposure["channels"][0]["low"] == list(range(175))
    assert view_of(journal, 600)["headline"] == "Finished"


def test_a_prompt_is_shown_until_its_cycle_begins(journal, monkeypatch):
    monkeypatch.setattr("enose.rig.journal.status.SILENCE_S", 1e6)
    prompts = []
    looks = {tick: lambda: prompts.append(view_of(journal, 60)["status"].prompt) for tick in (30, 70)}
    run(journal, plan_of("ab", rest_s=20), looks)
    assert (prompts[0], prompts[1].text) == (None, "Set out b now. It rests for 20 s.")


def test_a_run_that_ended_early_or_fell_silent_says_so(journal):
    def look_and_fail():
        assert view_of(journal, 60)["headline"].startswith("Nothing has been written for 1 h")
        raise RigError("The cable is out.")

    with pytest.raises(RigError):
        run(journal, plan_of("a"), {9: look_and_fail}, wall_clock=lambda: time.time() - 3600)
    assert view_of(journal, 60)["headline"] == "Ended early. The cable is out."


@pytest.mark.parametrize("span_s", [600, 3600, 21_600, math.inf])
def test_thinning_keeps_every_spike_and_gap_up_to_the_last_frame(journal, span_s):
    def level(ticks):
        return np.select([ticks == 39_500, (ticks >= 39_600) & (ticks < 39_840)], [4, np.nan], 1)

    views = []
    look = {40_000: lambda: views.append(view_of(journal, span_s))}
    run(journal, plan_of("a", preheat_s=40_000), look, TickRig(level, block_frames=4000))
    [view], (tick, _, gas) = views, views[0]["channels"]
    edges_s = view["start_s"] + view["bin_s"] * np.arange(len(tick["low"]) + 1)
    assert len(tick["low"]) <= 241
    assert_allclose(tick["low"], edges_s[:-1])
    assert_allclose(tick["high"], np.minimum(edges_s[1:], 40_000) - 1)
    assert np.nanmax(gas["high"]) == 4
    assert np.isnan(gas["low"]).any()


def test_the_server_is_on_loopback_answers_to_its_own_name_and_changes_nothing(journal):
    def status(path, **headers):
        with closing(http.client.HTTPConnection(*server.server_address)) as connection:
            connection.request("GET", path, headers=headers)
            return connection.getresponse().status

    run(journal, plan_of("a"))
    before = journal.read_bytes()
    with serving(journal) as server:
        assert server.server_address[0] == "127.0.0.1"
        assert [status(path) for path in ("/", "/view", "/journal.sqlite", "/view?span_s=x")] == [
            200,
            200,
            404,
            400,
        ]
        assert status("/view", Host="elsewhere.invalid") == 403
    assert (journal.read_bytes(), list(journal.parent.iterdir())) == (before, [journal])


def test_the_command_prints_json_and_explains_a_wrong_folder(enose, journal):
    assert "neither a run's folder nor a journal" in enose("watch", "nowhere").err
    assert "No run has begun" in enose("watch", ".", "--json").err
    (journal.parent / "recording.nc").touch()
    assert "holds no journal" in enose("watch", ".").err
    run(journal, plan_of("ab"))
    status = json.loads(enose("watch", ".", "--json").out)
    assert (status["state"], status["finished_cycles"]) == ("finished", 2)
    with serving(journal) as server:
        assert "cannot be used" in enose("watch", ".", "--port", server.server_address[1]).err


@pytest.fixture
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        (pytest.fail if os.environ.get("ENOSE_REQUIRE_TOOLS") else pytest.skip)(
            "needs chromium and its driver"
        )
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = ["--headless", "--disable-background-networking", "--disable-component-update", "--disable-gpu"]
    for flag in [*flags, "--disable-dev-shm-usage", *["--no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


def test_the_page_follows_a_run_in_a_browser(journal, browser, monkeypatch):
    from selenium.webdriver.support.ui import Select, WebDriverWait

    def wait_for(element, words):
        WebDriverWait(browser, 60, 0.05).until(lambda _: words in browser.find_element("id", element).text)

    def look_during_the_second_cycle():
        wait_for("headline", f"Cycle 2: {MARKUP}. Phase: sample")
        wait_for("progress", "1 of 2 cycles")
        wait_for("alarm", "gas: no signal")
        wait_for("channels", "79")

    class Alarming(JournalWriter):
        def cycle_finished(self, cycle):
            super().cycle_finished(cycle)
            self.event_logged(Event("alarm", "gas: no signal", 0))

    monkeypatch.setattr("enose.rig.journal.status.SILENCE_S", 1e6)
    script = Script({10: f"note {MARKUP}", 80: look_during_the_second_cycle})
    with serving(journal) as server:
        browser.get(server.url)
        wait_for("headline", "Waiting for a run to begin")
        observers = [Alarming(journal, MARKUP, {}, {}), script]
        run_plan(TickRig(block_frames=2), plan_of(["a", MARKUP]), observers, Supervision(script.operator))
        Select(browser.find_element("id", "span")).select_by_visible_text("Whole run")
        wait_for("headline", "Finished")
    wait_for("events", MARKUP)
    assert browser.find_elements("css selector", "img, h1 b, td b") == []
    assert [name.text for name in browser.find_elements("css selector", "figcaption b")] == [
        "tick",
        "open",
        "gas",
    ]
    assert min(browser.execute_script(BLUE_PIXELS)) > 50
    wait_for("headline", "out of date")
    assert [entry for entry in browser.get_log("browser") if entry["source"] != "network"] == []
