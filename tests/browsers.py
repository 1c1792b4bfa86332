"""Debian's Chromium and Firefox, driven by Selenium. Playwright needs a Firefox of its own build."""

import shutil
from pathlib import Path

import pytest
from helpers import wait_for
from selenium import webdriver
from selenium.webdriver import ActionChains

DESKTOP, PHONE = (1280, 900), (360, 740)
_PROGRAMS = {"chromium": ("chromium", "chromedriver"), "firefox": ("firefox-esr", "geckodriver")}
BROWSERS = tuple(_PROGRAMS)
# The pages' policy blocks every request that is not for a file, so this is how an attempt would show.
_REPORT_BLOCKED = "() => addEventListener('securitypolicyviolation', (event) => console.error(event.blockedURI))"


def start(name: str, downloads: Path):
    """A headless browser that looks up no host."""
    if missing := [each for each in _PROGRAMS[name] if not shutil.which(each)]:
        pytest.skip(f"PATH has no {' or '.join(missing)}")
    program, driver = map(shutil.which, _PROGRAMS[name])
    options = webdriver.ChromeOptions() if name == "chromium" else webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = program, True
    options.add_argument("--headless")
    if name == "chromium":
        options.arguments.extend(["--no-sandbox", "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ^NOTFOUND"])
        downloading = {"download.default_directory": str(downloads)}
        options.add_experimental_option(
            "prefs", downloading | {"profile.default_content_setting_values.automatic_downloads": 1}
        )
        return webdriver.Chrome(options, webdriver.ChromeService(driver))
    preferences = {
        "network.dns.disabled": True,
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
    }
    for each in preferences.items():
        options.set_preference(*each)
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))


class Page:
    """What a person can do in the browser's current tab. `faults` gathers all that reaches its console."""

    def __init__(self, driver, downloads):
        self.driver, self._downloads, self.faults = driver, downloads, []
        driver.script.add_console_message_handler(lambda entry: self.faults.append(entry.text))
        driver.script.add_javascript_error_handler(lambda entry: self.faults.append(entry.text))
        driver.script.add_preload_script(_REPORT_BLOCKED)

    def open(self, html, view=""):
        """As a new visit, even if the page is open already."""
        self.driver.get("about:blank")
        self.driver.get(f"{html.as_uri()}{view}")

    def resize(self, width, height):
        tab = self.driver.current_window_handle
        self.driver.browsing_context.set_viewport(tab, viewport={"width": width, "height": height})

    def value(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def until(self, expression):
        return wait_for(lambda: self.value(expression), every_s=0.05, at_most_s=30)

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def one(self, selector):
        return wait_for(lambda: self.all(selector), every_s=0.05, at_most_s=30)[0]

    def text(self, selector):
        """What is to be seen of it."""
        return self.one(selector).text

    def texts(self, selector):
        return [each.get_property("textContent") for each in self.all(selector)]

    def click(self, selector):
        self.one(selector).click()

    def follow(self, link):
        self.driver.find_element("link text", link).click()

    def act(self):
        return ActionChains(self.driver, duration=0)

    def press(self, *keys):
        self.act().send_keys(*keys).perform()

    def download(self, folder):
        """Press S, and move the file that this gives into `folder`, over any of the same name."""
        self.press("s")
        file = wait_for(lambda: [each for each in self._downloads.glob("*.csv") if each.stat().st_size], 0.05, 30)[0]
        return file.move_into(folder)
