"""`flagdiff ui`, used in a browser."""

import json
import shlex
import tomllib
import zipfile

from page_support import PHONE, button, changes, copied, overflow
from playwright.sync_api import expect
from support import EXAMPLE, call, run, write_har

from flagdiff.projects.archive import MANIFEST
from flagdiff.storage import baselines


def press(page, name):
    button(page, name).click()


def expect_heading(page, text):
    expect(page.get_by_role("heading", level=1)).to_contain_text(text)


def use(page, label, role):
    page.get_by_role("group", name=f"Use of {label}", exact=True).get_by_role("button", name=role).click()


def accept(page, reason, action="Accept"):
    press(page, action)
    page.get_by_role("dialog").get_by_role("textbox").first.fill(reason)
    page.keyboard.press("Enter")


def small(server, folder, **runs):
    """A project whose runs each answer twice with one body."""
    project = server.projects.create(folder.name)
    for label, body in runs.items():
        project.capture((label, write_har(folder / f"{label}.har", [call("GET /a", body), call("GET /b", body)])))
    return project


def test_picks_runs_compares_and_keeps_the_history(server, project, visit):
    project.capture(EXAMPLE / "off-again")
    page = visit(server.link)
    page.get_by_role("link", name="bikes").click()
    assert server.token not in page.url
    use(page, "on", "Before")
    picked = page.get_by_role("button", pressed=True)
    expect(picked).to_have_text(["Not used", "Before", "Not used"])
    expect(button(page, "Compare")).to_be_disabled()
    use(page, "off-again", "After")
    page.reload()
    expect(picked).to_have_text(["Not used", "Before", "After"])
    press(page, "Compare")
    expect_heading(page, "Failed")
    assert [entry.runs for entry in project.history()] == [["on", "off-again"]]
    page.go_back()
    page.get_by_role("link", name="Comparison 1").click()
    page.reload()
    expect(changes(page)).to_contain_text(["string → number"])


def test_the_history_shows_the_terms_of_each_verdict(server, visit, tmp_path):
    project = small(server, tmp_path, off={"n": 1}, on={"n": 2})
    project.compare(fail_on="never", raw=True)
    page = visit(f"{server.link}&project={project.name}", **PHONE)
    expect(page.get_by_role("row").last).to_contain_text("Passed 1 new change --fail-on never --raw")
    assert overflow(page) <= 0


def test_accepts_changes_into_the_baseline(server, project, visit):
    project.compare()
    page = visit(f"{server.link}&project=bikes&comparison=1")
    accept(page, "ticket 41", "Accept as a bug")
    expect(page.locator(".detail h2")).to_contain_text("number → string")
    press(page, "Accept")
    page.get_by_label("Why").fill("decimal strings")
    page.get_by_label("Until").fill("2001-01-01")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("in the past")
    page.get_by_label("Until").fill("2999-01-01")
    page.get_by_label("Whatever its values").check()
    page.get_by_role("dialog").get_by_role("button", name="Accept").click()
    expect_heading(page, "1 new change, 1 open bug, 1 intended")
    expect(page.locator(".since")).to_contain_text("failed: 3 new changes")
    entries = baselines.load(project.baseline_path).changes
    assert sorted((one.reason, one.as_, str(one.until), one.any_value) for one in entries) == [
        ("decimal strings", "intended", "2999-01-01", True),
        ("ticket 41", "bug", "None", False),
    ]
    page.get_by_role("tab", name="Routes").click()
    page.get_by_role("link", name="time zone").first.click()
    press(page, "Accept")
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_an_old_comparison_calls_no_later_acceptance_fixed(server, visit, tmp_path):
    project = small(server, tmp_path, off={"a": 1, "b": 1}, on={"a": 2, "b": 1}, later={"a": 1, "b": 3})
    project.compare(["off", "on"])
    project.compare(["off", "later"])
    link = f"{server.link}&project={project.name}&comparison="
    page = visit(f"{link}2")
    accept(page, "b is 3")
    expect_heading(page, "Passed")
    page.goto(f"{link}1")
    expect_heading(page, "Failed: 1 new change;")
    expect(changes(page)).to_have_count(1)
    accept(page, "a is 2")
    expect_heading(page, "Passed: no new change, 1 intended;")

    project.compare(["off", "later"])
    page.goto(f"{link}3&show=fixed")
    command = copied(page, button(page, "Copy prune command"))
    project.compare(["off", "on"])
    page.reload()
    expect(page.locator(".detail")).to_contain_text("There are later comparisons")
    assert run(*shlex.split(command)[1:]).returncode == 0
    assert [one.reason for one in baselines.load(project.baseline_path).changes] == ["b is 3"]


def test_a_second_tab_overwrites_nothing(server, visit, tmp_path):
    project = small(server, tmp_path, off={"n": 1}, on={"n": 2})
    project.compare()
    for link, action, said in (
        ("comparison=1", "Accept", "in the meantime, as intended: first"),
        ("drift=off&control=on", "Add to the settings", "added in the meantime"),
    ):
        first, second = (visit(f"{server.link}&project={project.name}&{link}") for _ in range(2))
        button(second, action).wait_for()
        accept(first, "first", action)
        expect(first.get_by_role("dialog")).to_have_count(0)
        accept(second, "second", action)
        expect(second.get_by_role("alert")).to_contain_text(said)
    written = [*baselines.load(project.baseline_path).changes, *project.settings().rule]
    assert [one.reason for one in written] == ["first", "first"]


def test_drift_offers_only_rules_that_hide_no_bug(server, visit, tmp_path):
    runs = {"off": (1, 1, 1, 1), "on": (2, 5, 5, 5), "again": (1, 3, 3, 3)}
    bodies = {label: {"bug": a, "load": b, "fee": c, "tags": [{"n": d}] * d} for label, (a, b, c, d) in runs.items()}
    project = small(server, tmp_path, **bodies)
    own = '# Money.\n[[rule]]\nfield = "fee"\nexact = true\n\n[[rule]]\nfield = "**.n"\nexact = true\n'
    project.settings_path.write_text(f"tolerance = 0.005  # half a cent\n\n{own}")
    page = visit(f"{server.link}&project={project.name}")
    press(page, "Show drift")
    expect(page.locator(".detail")).to_contain_text("a bug drifts too, so no rule is offered")
    page.go_back()
    use(page, "again", "Control")
    press(page, "Show drift")
    expect_heading(page, "off against its control again")
    expect(page.get_by_role("option").filter(has_text="bug")).to_have_count(0)
    page.get_by_role("searchbox").fill("fee")
    expect(page.locator(".detail")).to_contain_text("A rule of your own holds this field exact")
    for field in ("load", "tags"):
        page.get_by_role("searchbox").fill(field)
        accept(page, 'goes "up"', "Add to the settings")
        expect(page.locator(".detail")).to_contain_text("The rule is in the settings")
    content = project.settings_path.read_text()
    assert content.startswith("tolerance = 0.005  # half a cent\n")
    assert content.endswith(own)
    assert [rule.get("reason") for rule in tomllib.loads(content)["rule"]] == ['goes "up"'] * 2 + [None] * 2
    left = {finding.field for finding in project.compare(["off", "on"])[1].findings}
    assert left == {"bug", "fee", "tags[].n"}


def test_accepts_drift_into_a_blueprint(server, project, visit):
    page = visit(f"{server.link}&project=bikes")
    press(page, "Show drift")
    page.get_by_role("button", name="permissive").click()
    expect(page.get_by_text("differ in any pair")).to_be_visible()
    page.get_by_role("searchbox").fill("req.headers.authorization")
    press(page, "Add to the blueprint")
    press(page, "Add")
    expect(page.locator(".detail")).to_contain_text("The transform is in the blueprint")
    (chain,) = json.loads((project.folder / "blueprint.json").read_text())["tokenizeConfig"]["responder"]
    assert chain["extractor"]["config"]["name"] == "Authorization"

    page.reload()
    expect(page.get_by_role("option").filter(has_text="accepted")).to_have_count(1)
    page.get_by_role("searchbox").fill("res.headers.date")
    expect(page.locator(".detail")).to_contain_text("needs no rule")


def test_downloads_and_uploads_a_project(server, project, visit, tmp_path):
    project.compare()
    page = visit(f"{server.link}&project=bikes&comparison=1")
    accept(page, "agreed")
    expect_heading(page, "1 intended")
    page.get_by_role("link", name="bikes").click()
    with page.expect_download() as download:
        press(page, "Download")
    assert download.value.suggested_filename == "bikes.zip"
    download.value.save_as(tmp_path / "bikes.zip")
    (tmp_path / "notes.zip").write_text("no zip")
    page.get_by_role("link", name="Projects").click()
    press(page, "Upload a project")
    (project.folder / "blueprint.json").write_text('{"tokenizeConfig": {"responder": {}}}')
    with zipfile.ZipFile(tmp_path / "bikes.zip") as sound, zipfile.ZipFile(tmp_path / "broken.zip", "w") as broken:
        manifest = json.loads(sound.read(MANIFEST))
        for name in manifest["files"]:
            broken.writestr(name, sound.read(name))
        broken.write(project.folder / "blueprint.json", "blueprint.json")
        broken.writestr(MANIFEST, json.dumps({**manifest, "files": [*manifest["files"], "blueprint.json"]}))
    for file, error in (
        ("notes.zip", "notes.zip: not a zip). Upload the zip that Download gives"),
        ("broken.zip", "blueprint.json: not a proxymock blueprint"),
        ("bikes.zip", 'already has "bikes"'),
    ):
        page.get_by_label("An exported project").set_input_files(tmp_path / file)
        press(page, "Upload")
        expect(page.get_by_role("alert")).to_contain_text(error)
    page.get_by_label("Name", exact=True).fill("copy")
    press(page, "Upload")
    expect_heading(page, "copy")
    assert server.projects.open("copy").compare()[1] == project.compare()[1]


def test_an_upload_replaces_only_what_is_named_and_confirmed(server, visit, tmp_path):
    project = small(server, tmp_path, off={"n": 1})
    server.projects.export(project.name, tmp_path / "export.zip")
    project.settings_path.write_text("# Mine.\n")
    page, held = visit(server.link), []
    page.route("**/api/projects?*check*", lambda route: held.append(route))

    def upload(name):
        press(page, "Upload a project")
        page.get_by_label("An exported project").set_input_files(tmp_path / "export.zip")
        page.get_by_label("Replace").check()
        page.get_by_label("Name", exact=True).fill(name)
        press(page, "Upload")

    upload("")
    expect(page.locator("input:invalid")).to_have_attribute("name", "name")
    press(page, "Cancel")
    assert server.ask("/api/projects?replace", (tmp_path / "export.zip").read_bytes())[0] == 400
    for leave in (lambda: page.keyboard.press("Escape"), lambda: press(page, "Cancel")):
        with page.expect_request("**/api/projects?*check*"):
            upload(project.name)
        with page.expect_event("requestfailed"):
            leave()
    assert (
        server.ask(f"/api/projects?check&replace&name={project.name}", (tmp_path / "export.zip").read_bytes())[0] == 200
    )
    assert project.settings_path.exists()
    page.unroute_all(behavior="ignoreErrors")
    upload(project.name)
    expect_heading(page, project.name)
    assert not project.settings_path.exists()


def test_says_what_is_wrong(server, project, visit, tmp_path):
    expect(visit(f"{server.origin}/").get_by_role("alert")).to_contain_text("open the link")
    page = visit(f"{server.link}&project=bikes&comparison=9")
    expect(page.get_by_role("alert")).to_contain_text("has no comparison yet")
    project.settings_path.write_text("tolerence = 1\n")
    page.get_by_role("link", name="bikes").click()
    press(page, "Compare")
    expect(page.get_by_role("alert")).to_contain_text('unknown key "tolerence"')
    page.goto(f"{server.origin}/#project=bikes&comparison=last")
    expect(page.get_by_role("alert")).to_contain_text("pick one from the project's history")
    server.projects.delete("bikes")
    page.get_by_role("link", name="Projects").click()
    expect(page.get_by_text("No projects yet")).to_be_visible()
    assert run(*shlex.split(page.locator(".empty pre").inner_text().splitlines()[0])[1:], cwd=tmp_path).returncode == 0
    assert server.projects.names() == ["checkout"]
