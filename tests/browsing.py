"""A real browser, driven by real key presses, clicks and touches through WebDriver."""

import csv
import io
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput

PATIENCE = 60
WIDE, PHONE = (1280, 720), (360, 640)
PROGRAMS = {
    "chromium": (("chromium", "chromium-browser"), "chromedriver"),
    "firefox": (("firefox-esr", "firefox"), "geckodriver"),
}
# Far from UTC, so that a time in the reader's own zone would show.
_ENVIRONMENT = {"TZ": "Asia/Tokyo"}
_CHROMIUM_FLAGS = """
    --headless --disable-gpu --disable-quic --disable-background-networking --no-first-run
    --disable-component-update --disable-sync --disable-lcd-text --lang=en-US
    --disable-smooth-scrolling --blink-settings=preferredColorScheme=0
"""
_FOLLOW = """
    const link = Object.assign(document.createElement("a"), { href: arguments[0] });
    document.body.append(link);
    link.click();
    link.remove();
"""


def programs_of(browser: str) -> tuple[str, str] | None:
    names, driver = PROGRAMS[browser]
    found = next(filter(None, map(shutil.which, names)), None), shutil.which(driver)
    return found if all(found) else None


@contextmanager
def launched(browser: str, downloads: Path) -> Iterator["Tab"]:
    """Its system prefers dark pages. With both programs named, Selenium downloads nothing."""
    program, driver = programs_of(browser)
    if browser == "chromium":
        start, service = webdriver.Chrome, webdriver.ChromeService
        options = webdriver.ChromeOptions()
        options.arguments.extend(_CHROMIUM_FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0))
        preferences = {
            "download.default_directory": str(downloads),
            "profile.default_content_setting_values.automatic_downloads": 1,
        }
        options.add_experimental_option("prefs", preferences)
    else:
        start, service = webdriver.Firefox, webdriver.FirefoxService
        options = webdriver.FirefoxOptions()
        options.add_argument("-headless")
        options.preferences.update(
            {
                "browser.download.folderList": 2,
                "browser.download.dir": str(downloads),
                "browser.download.alwaysOpenPanel": False,
                "layout.css.prefers-color-scheme.content-override": 0,
            }
        )
    options.binary_location, options.enable_bidi = program, True
    with start(options=options, service=service(driver, env=os.environ | _ENVIRONMENT)) as session:
        yield Tab(session, downloads)


def soon(look: Callable[[], object], wanted: Callable[[object], object] = bool):
    """What `look` gives once it is `wanted`."""
    deadline = time.monotonic() + PATIENCE
    while not wanted(seen := look()):
        assert time.monotonic() < deadline, f"still {seen!r}"
        time.sleep(0.05)
    return seen


class Tab:
    """Each action returns when the page has been drawn anew. `errors` are the page's own."""

    def __init__(self, driver: webdriver.Remote, downloads: Path) -> None:
        self.driver, self.run = driver, driver.execute_script
        self.errors: list[str] = []
        self._downloads, self._site, self._size = downloads, None, None
        driver.script.add_javascript_error_handler(lambda error: self.errors.append(error.text))

    def resize(self, size: tuple[int, int]) -> None:
        if size != self._size:
            viewport, self._size = {"width": size[0], "height": size[1]}, size
            context = self.driver.current_window_handle
            self.driver.browsing_context.set_viewport(context=context, viewport=viewport)

    def load(self, site: Path | str, query: str = "", **state: str) -> "Tab":
        address = site if isinstance(site, str) else site.as_uri()
        self.driver.get(f"{address}?{query or urlencode(state)}")
        self._site = site
        return self.settled()

    def show(self, site: Path | str, **state: str) -> "Tab":
        """As a link within the site would, so that the chart library is not read again."""
        if site != self._site:
            return self.load(site, **state)
        self.run(_FOLLOW, f"?{urlencode(state)}")
        return self.settled()

    def settled(self) -> "Tab":
        soon(lambda: self.run("return document.querySelector('main[aria-busy=false]') !== null"))
        return self

    def back(self) -> None:
        query = self.state
        self.run("history.back()")
        soon(lambda: self.state != query)
        self.settled()

    @property
    def state(self) -> dict[str, str]:
        return dict(parse_qsl(self.run("return location.search.slice(1)")))

    def texts(self, selector: str) -> list[str]:
        script = "return [...document.querySelectorAll(arguments[0])]"
        found = self.run(f"{script}.map(each => each.innerText ?? each.textContent)", selector)
        return [" ".join(text.split()) for text in found]

    def text(self, selector: str) -> str:
        return soon(lambda: self.texts(selector))[0]

    def awaits(self, selector: str, texts: list[str]) -> None:
        soon(lambda: self.texts(selector), texts.__eq__)

    def find(self, selector: str, text: str = ""):
        """The first element that matches, and starts with the text."""
        script = """return [...document.querySelectorAll(arguments[0])]
            .find(each => each.textContent.trim().startsWith(arguments[1]))"""
        return soon(lambda: self.run(script, selector, text))

    def style(self, element, name: str) -> str:
        return self.run("return getComputedStyle(arguments[0])[arguments[1]]", element, name)

    def box(self, element) -> dict[str, float]:
        return self.run("return arguments[0].getBoundingClientRect().toJSON()", element)

    def in_first_screen(self, element) -> bool:
        return self.run("return scrollY") == 0 and 0 < self.box(element)["bottom"] <= self._size[1]

    def click(self, selector: str, text: str = "") -> None:
        self.press_at(self.place(self.find(selector, text)))

    def place(self, element, across: float = 0.5) -> tuple[int, int]:
        """A place on the element's first line, which is scrolled into view."""
        script = """arguments[0].scrollIntoView({block: "nearest", inline: "nearest"});
            return arguments[0].getClientRects()[0].toJSON()"""
        box = self.run(script, element)
        return round(box["x"] + box["width"] * across), round(box["y"] + box["height"] / 2)

    def press_at(self, start: tuple[int, int], *drags: tuple[int, int], by: str = "mouse") -> None:
        actions = ActionBuilder(self.driver, mouse=PointerInput(by, by), duration=0)
        actions.pointer_action.move_to_location(*start).pointer_down()
        for place in drags:
            actions.pointer_action.move_to_location(*place)
        actions.pointer_action.pointer_up()
        actions.perform()
        self.settled()

    def hover(self, element) -> None:
        actions = ActionBuilder(self.driver, duration=0)
        actions.pointer_action.move_to_location(*self.place(element))
        actions.perform()

    def keys(self, *keys: str) -> None:
        ActionChains(self.driver).send_keys(*keys).perform()
        self.settled()

    def chart(self, expression: str = "plot", number: int = 0):
        """The value of an expression in `plot`, one of the page's charts, once that is drawn."""
        script = f"""const plot = document.querySelectorAll(".plot")[{number}];
            plot?.scrollIntoView({{block: "nearest"}});
            return plot?.matches("[data-drawn]") && [{expression}]"""
        return soon(lambda: self.run(script))[0]

    def traces(self, number: int = 0) -> dict[str, list[float]]:
        """The values of each named line."""
        return dict(self.chart("plot.data.filter(t => t.name).map(t => [t.name, t.y])", number))

    def saved_file(self, button: str, within: str = "") -> tuple[str, bytes]:
        """The name and content of the file that a button saves."""
        self.click(f"{within} button", button)
        whole = f"*.{button.lower()}"
        [path] = soon(lambda: [p for p in self._downloads.glob(whole) if p.stat().st_size])
        content = path.read_bytes()
        path.unlink()
        return path.name, content

    def saved(self, button: str, within: str = "") -> bytes:
        return self.saved_file(button, within)[1]

    def saved_rows(self, within: str = "") -> list[dict[str, str]]:
        return list(csv.DictReader(io.StringIO(self.saved("CSV", within).decode("utf-8-sig"))))

    def search(self, text: str) -> None:
        """Types at the end of the search box, which applies after a pause."""
        self.click("#regex")
        self.keys(Keys.END, text)
        soon(lambda: self.state.get("regex", "").endswith(text))
        self.settled()

    def choose(self, selector: str, text: str) -> None:
        """In a list, by typing the start of an option."""
        self.find(selector).send_keys(text)
        self.settled()

    def unfold_filters(self) -> None:
        if not self.texts(".filters details[open]"):
            self.click("#more-filters")
