"""The two responses of a finding: its own line, wherever that is, in the form that its reader knows."""

import io

import openpyxl
import pytest
from page_support import PHONE, button, overflow, tab
from playwright.sync_api import expect
from support import call, compare

SHEET = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def link(report, field, kind=None):
    return "#finding=" + next(one.id for one in report.findings if one.field == field and kind in (None, one.kind))


def test_a_lost_protection_is_marked_in_its_header(show, tmp_path):
    off = {"X-Frame-Options": "DENY", "Set-Cookie": "lang=en; Path=/\nsid=a1; Path=/; HttpOnly"}
    on = {"Set-Cookie": "sid=b2; Path=/\nlang=en; Path=/"}
    report = compare(tmp_path, *([call(body={"a": 1}, headers=headers)] for headers in (off, on)))
    page = show(report, link(report, ":header.set-cookie", "security"))
    cookies = ["set-cookie: sid=<masked>; Path=/; HttpOnly", "set-cookie: sid=<masked>; Path=/"]
    expect(page.locator(".diff .own :is(.before, .after)")).to_have_text(cookies)
    expect(tab(page, "Security")).to_contain_text('"sid; HttpOnly" → "sid"')
    page.get_by_role("link", name="security header missing").click()
    expect(page.locator(".diff .own .before")).to_have_text("x-frame-options: DENY")


def test_a_finding_late_in_a_long_response_shows_its_own_line(show, tmp_path):
    def body(later):
        items = [
            {"sku": f"s{n}", "price": str(n) if later else n, "stock": 5 + (later and n == 900)} for n in range(1000)
        ]
        return {
            "items": items,
            "note": f"It is {'warm' if later else 'cold'}. {'And so on. ' * 60}Pay {5 + later} now.",
        }

    report = compare(tmp_path, body(False), body(True))
    page = show(report, link(report, "items[].stock"))
    expect(page.locator(".diff .own :is(.before, .after)")).to_have_text(['"stock": 5', '"stock": 6'])
    expect(page.locator(".diff")).to_contain_text('"sku": "s900"')
    assert page.locator(".diff .changed").count() < 4
    page.get_by_role("searchbox").fill("note")
    expect(page.locator(".diff .own .after mark")).to_contain_text(["warm", "6"])


def test_a_page_shows_as_its_text(show, tmp_path):
    def side(sentence, price, more=""):
        rows = f"<tr><td>Assam</td><td>8</td></tr><tr><td>Oolong</td><td>{price}</td></tr>{more}"
        table = f"<table><tr><th>Name</th><th>Price</th></tr>{rows}</table>"
        return [call(body=f'<html><main><h1>Teas</h1><p>"Fresh" daily</p><p>{sentence}</p>{table}', media="text/html")]

    report = compare(
        tmp_path, side("Shipping is free", 9, "<tr><td>Mint</td><td>4</td></tr>"), side("Shipping is extra", 12)
    )
    page = show(report, link(report, "main.text[]"))
    expect(page.locator(".prose .before")).to_have_text(['"Fresh" daily', "Shipping is free"])
    page.get_by_text("other parts").click()
    expect(page.locator(".grid tbody tr")).to_have_text(["Assam8", "Oolong9 → 12", "−Mint4"])
    button(page, "As it was compared").click()
    expect(page.locator(".diff .own .after")).to_have_text('"Shipping is extra"')
    page.get_by_role("searchbox").fill("lost entries")
    expect(page.locator(".listing .change")).to_have_text("Mint · 4 → absent")


def as_csv(rows):
    return call(body="".join(",".join(map(str, row)) + "\n" for row in rows), media="text/csv")


def as_sheet(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return call(body=file.getvalue(), media=SHEET)


@pytest.mark.parametrize(("file", "within"), [(as_csv, ""), (as_sheet, "sheets[].")])
def test_a_file_of_rows_shows_as_a_table(show, tmp_path, file, within):
    off = [["name", "town", "price"], *([f"tea {n}", "Cork", 10 + n] for n in range(200))]
    on = [[*row[:2], 99] if row[0] == "tea 150" else row for row in off if row[0] != "tea 100"]
    report = compare(tmp_path, [file(off)], [file(on)])
    page = show(report, link(report, f"{within}rows[].price"), **PHONE)
    expect(page.locator(".grid th")).to_have_text(off[0])
    expect(page.locator(".grid tr.own td")).to_have_text(["", "tea 150", "Cork", "160 → 99"])
    expect(page.locator(".grid .removed td")).to_have_text(["−", "tea 100", "Cork", "110"])
    expect(page.locator(".grid .fold")).to_have_count(3)
    assert overflow(page) <= 0
