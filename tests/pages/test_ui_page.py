"""`flagdiff ui`, used in a browser."""

import json
import tomllib

from page_support import causes
from playwright.sync_api import expect
from support import EXAMPLE

from flagdiff.storage import baselines


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def expect_heading(page, text):
    expect(page.get_by_role("heading", level=1)).to_contain_text(text)


def test_picks_runs_compares_and_keeps_the_history(server, project, visit):
    project.capture(("again", EXAMPLE / "on"))
    page = visit(server.link)
    page.get_by_role("link", name="bikes").click()
    assert server.token not in page.url

    def use(label, role):
        page.get_by_role("group", name=f"Use of {label}").get_by_role("button", name=role).click()

    use("off", "Not used")
    expect(page.get_by_role("button", name="Compare")).to_be_disabled()
    use("off", "After")
    use("on", "Before")
    use("again", "Control")
    press(page, "Compare")
    expect_heading(page, "Failed")
    assert [(entry.runs, entry.controls) for entry in project.history()] == [(["on", "off"], ["again"])]
    page.go_back()
    page.get_by_role("link", name="Comparison 1").click()
    page.reload()
    expect(causes(page)).to_contain_text(["string → number"])


def test_accepts_findings_into_the_baseline(server, project, visit):
    project.compare()
    page = visit(f"{server.link}&project=bikes&comparison=1")
    causes(page).nth(1).click()
    press(page, "All 3")
    page.get_by_label("Why").fill("prices are decimal strings now")
    page.get_by_label("Until").fill("2001-01-01")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("in the past")
    assert not project.baseline_path.exists()
    page.get_by_label("Until").fill("2999-01-01")
    page.get_by_label("Whatever its values").check()
    page.get_by_role("dialog").get_by_role("button", name="Accept").click()
    expect_heading(page, "4 new mismatches")
    expect(page.locator(".detail h2")).to_contain_text("time zone")
    expect(page.locator(".since")).to_contain_text("failed, 7 new mismatches")
    entries = baselines.load(project.baseline_path).changes
    assert [(one.reason, str(one.until), one.any_value) for one in entries] == [
        ("prices are decimal strings now", "2999-01-01", True)
    ] * 3
    assert project.compare()[0].known == 3


def test_accepts_drift_into_the_settings_and_a_blueprint(server, project, visit):
    comments = "# Ours.\ntolerance = 0.005  # half a cent\n"
    project.settings_path.write_text(comments)
    page = visit(f"{server.link}&project=bikes")
    press(page, "Show drift")
    page.get_by_role("button", name="permissive").click()
    expect(page.get_by_text("differ in any pair")).to_be_visible()
    page.get_by_role("searchbox").fill("bodyBase64.total")
    press(page, "Add to the settings")
    page.get_by_label("Why").fill('rounds "up"')
    press(page, "Add")
    expect(page.locator(".detail")).to_contain_text("The rule is in the settings")
    assert project.settings_path.read_text().startswith(comments)
    (rule,) = tomllib.loads(project.settings_path.read_text())["rule"]
    assert (rule["field"], rule["volatile"], rule["reason"]) == ("total", True, 'rounds "up"')
    assert "total" not in [finding.field for finding in project.compare()[1].findings]

    page.get_by_role("searchbox").fill("req.headers.authorization")
    press(page, "Add to the blueprint")
    press(page, "Add")
    expect(page.locator(".detail")).to_contain_text("The transform is in the blueprint")
    (chain,) = json.loads((project.folder / "blueprint.json").read_text())["tokenizeConfig"]["responder"]
    assert chain["extractor"]["config"]["name"] == "Authorization"

    page.reload()
    expect(page.get_by_role("option").filter(has_text="accepted")).to_have_count(2)
    page.get_by_role("searchbox").fill("res.headers.date")
    expect(page.locator(".detail")).to_contain_text("needs no rule")


def test_downloads_and_uploads_a_project(server, project, visit, tmp_path):
    _, report = project.compare()
    page = visit(f"{server.link}&project=bikes")
    with page.expect_download() as download:
        press(page, "Download")
    assert download.value.suggested_filename == "bikes.zip"
    download.value.save_as(tmp_path / "bikes.zip")
    (tmp_path / "notes.zip").write_text("no zip")
    page.get_by_role("link", name="Projects").click()
    press(page, "Upload a project")
    for file, error in (("notes.zip", "notes.zip: not a zip"), ("bikes.zip", 'already has "bikes"')):
        page.get_by_label("An exported project").set_input_files(tmp_path / file)
        press(page, "Upload")
        expect(page.get_by_role("alert")).to_contain_text(error)
    page.get_by_label("Name", exact=True).fill("copy")
    press(page, "Upload")
    expect_heading(page, "copy")
    assert server.projects.open("copy").compare()[1] == report


def test_says_what_is_wrong(server, project, visit):
    expect(visit(f"{server.origin}/").get_by_role("alert")).to_contain_text("open the link")
    page = visit(f"{server.link}&project=bikes&comparison=9")
    expect(page.get_by_role("alert")).to_contain_text("has no comparison yet")
    project.settings_path.write_text("tolerence = 1\n")
    page.get_by_role("link", name="bikes").click()
    press(page, "Compare")
    expect(page.get_by_role("alert")).to_contain_text('unknown key "tolerence"')
    server.projects.delete("bikes")
    page.get_by_role("link", name="Projects").click()
    expect(page.get_by_text("No projects yet")).to_be_visible()
