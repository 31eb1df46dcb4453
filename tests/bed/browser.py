"""Chromium, headless, with no way to any host."""

import json
import os
import re
import shutil
import subprocess

# The page under test runs no script, so one around it measures it. For paper, its print rules take the screen's place.
RULER = """<iframe src="{page}" style="width: {width}px; height: 800px; border: 0" onload="measure(this.contentDocument)"></iframe>
<script>
function measure(page) {{
  for (const rule of page.styleSheets[0].cssRules)
    if (rule.media && {is_paper}) rule.media.mediaText = rule.media.mediaText == "print" ? "all" : "not all";
  const edge = page.documentElement.clientWidth + 1;
  const scrolls = (each) => each && (getComputedStyle(each).overflowX == "auto" || scrolls(each.parentElement));
  const spills = (each) => each.getBoundingClientRect().right > edge || each.scrollWidth > each.clientWidth + 1 && each.clientWidth > 0;
  const all = [...page.body.querySelectorAll("*:not(svg *)")];
  const spilt = all.filter((each) => spills(each) && ({is_paper} || !scrolls(each))).map((each) => each.tagName);
  const columns = new Set([...page.querySelectorAll(".listings figure")].map((each) => each.offsetLeft)).size;
  document.title = JSON.stringify({{elements: all.length, spilt, columns}});
}}
</script>"""


def run(cli, *args):
    browser = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), "chromium")
    quiet = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
    flags = [*quiet.split(), "--host-resolver-rules=MAP * ~NOTFOUND", *["--no-sandbox"] * (os.getuid() == 0)]
    command = [browser, "--headless", *flags, f"--user-data-dir={cli.folder / 'browser'}", *args]
    return subprocess.run(command, env=cli.env, capture_output=True, text=True, check=True, timeout=120).stdout


def layout(cli, page, width, is_paper=False):
    """How many `elements` the page has, which have `spilt` over their room, and in how many `columns` its listings stand."""
    ruler = cli.file("ruler.html", RULER.format(page=page.as_uri(), width=width, is_paper=json.dumps(is_paper)))
    built = run(cli, "--allow-file-access-from-files", "--dump-dom", ruler.as_uri())
    return json.loads(re.search("<title>(.*)</title>", built).group(1))


def printed_pages(cli, page):
    run(cli, f"--print-to-pdf={cli.folder / 'page.pdf'}", page.as_uri())
    return len(re.findall(rb"/Type /Page\b", (cli.folder / "page.pdf").read_bytes()))
