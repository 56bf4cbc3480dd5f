import base64
import io
import zipfile
import zlib
from datetime import datetime

import openpyxl
import pypdf
import pytest
from decoding import decoded
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from flagdiff import FlagdiffError
from flagdiff.bodies import base64_text
from flagdiff.model.values import Binary, Text

CSV = 'tea,town,price\nThé vert,"Cork, IE",10.5\nAssam,,8\nOolong,"a\nb",\n'
TABLE = {
    "columns": ["tea", "town", "price"],
    "rows": [
        {"tea": "Thé vert", "town": "Cork, IE", "price": "10.5"},
        {"tea": "Assam", "town": "", "price": "8"},
        {"tea": "Oolong", "town": "a\nb", "price": ""},
    ],
}


def parted(separator):
    return CSV.replace(",", separator).replace(f"Cork{separator}", "Cork,")


def pdf(drawing, title=""):
    writer, stream = pypdf.PdfWriter(), DecodedStreamObject()
    page = writer.add_blank_page(200, 200)
    font = DictionaryObject(
        {NameObject("/Subtype"): NameObject("/Type1"), NameObject("/BaseFont"): NameObject("/Helvetica")}
    )
    page[NameObject("/Resources")][NameObject("/Font")] = DictionaryObject({NameObject("/F"): font})
    stream.set_data(drawing)
    page.replace_contents(stream.flate_encode(zlib.Z_BEST_SPEED))
    writer.add_metadata({"/Title": title})
    writer.write(made := io.BytesIO())
    return made.getvalue()


@pytest.mark.parametrize(
    "saved",
    [
        CSV,
        *map(parted, ";\t|"),
        CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        CSV.replace("\n", "\r"),
        parted("\t").encode("utf-16"),
        "sep=;\r\n" + parted(";"),
        CSV + ",,\n\n",
        CSV.replace("price\n", "price,,\n").replace("Assam", '"Assam"'),
    ],
)
def test_csv_as_it_is_saved(saved):
    assert decoded(saved, "text/csv") == TABLE


@pytest.mark.parametrize("media", ["text/plain", "application/octet-stream", "application/vnd.ms-excel"])
def test_csv_under_another_label(media):
    assert decoded(CSV, media) == TABLE


def test_prose_is_no_csv():
    assert type(decoded("Hello, Ines\nGoodbye, Ines\n", "text/plain")) is Text


def test_a_title_and_a_missing_header_lose_no_cell():
    assert decoded("Stock report\n\n" + CSV, "text/csv") == {"title": ["Stock report"], **TABLE}
    assert decoded("Assam,8\n", "text/csv") == {"columns": [], "rows": [{"column-1": "Assam", "column-2": "8"}]}
    assert decoded("a,a\n1,2,3", "text/csv")["rows"] == [{"a": "1", "column-2": "2", "column-3": "3"}]


def test_a_pdf_is_its_text():
    first, later = (pdf(b"BT /F 9 Tf 9 99 Td (Total  12.10) Tj ET", title) for title in ("first", "later"))
    assert decoded(first, "application/pdf") == decoded(later, "text/plain") == {"pages": 1, "text": ["Total 12.10"]}


@pytest.mark.parametrize("data", [pdf(b"0 0 9 9 re f"), b"%PDF-1.7 and no more"])
def test_a_pdf_without_text_is_compared_by_its_bytes(data):
    assert type(decoded(data, "application/pdf")) is Binary


def test_a_pdf_that_inflates_past_the_limit_is_refused():
    with pytest.raises(FlagdiffError, match=r"a\.har: .* limits\.body_mb"):
        decoded(pdf(b"q Q " * 500_000), "application/pdf", body_mb=1)


@pytest.mark.parametrize("encode", [base64.b64encode, base64.encodebytes, base64.urlsafe_b64encode])
def test_text_in_base64(encode):
    text = "thé=12.10\r\n\tvat=19???\n" * 9
    assert base64_text.inside(encode(text.encode()).decode()) == text


@pytest.mark.parametrize(
    "value", ["internationalisation", "some plain words here", "0b9c6d1e52aa4f0e9a576c1f", "YQ==", "A" * 40]
)
def test_what_is_no_text_in_base64(value):
    assert base64_text.inside(value) is None


def zipped(members, year=2026, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(made := io.BytesIO(), "w") as archive:
        for name, content in members:
            archive.writestr(zipfile.ZipInfo(name, (year, 1, 1, 0, 0, 0)), content, method)
    return made.getvalue()


def workbook(rows, year=2026):
    book = openpyxl.Workbook()
    book.active.title, book.properties.created = "Stock", datetime(year, 1, 1)
    for row in rows:
        book.active.append(row)
    book.save(made := io.BytesIO())
    return made.getvalue()


def test_a_zip_is_its_members():
    members = [("b.csv", CSV), ("a.json", '{"n":1}'), ("c/", ""), ("c/d.txt", "one\ntwo")]
    files = [
        {"name": "a.json", "content": {"n": 1}},
        {"name": "b.csv", "content": TABLE},
        {"name": "c/d.txt", "content": "one\ntwo"},
    ]
    assert decoded(zipped(members)) == decoded(zipped(members[::-1], 2027, zipfile.ZIP_STORED)) == {"files": files}


@pytest.mark.parametrize(
    "data",
    [
        zipped([("a", "tea")])[:-9],
        zipped([("a", "tea")], method=zipfile.ZIP_STORED).replace(b"tea", b"tee"),
        zipped([("a", "tea")], method=zipfile.ZIP_BZIP2),
        zipped([("xl/workbook.xml", "<")]),
    ],
)
def test_a_zip_that_does_not_open_is_compared_by_its_bytes(data):
    assert type(decoded(data, "application/zip")) is Binary


def test_a_spreadsheet_is_its_rows():
    rows = [["tea", "left", "due", "worth"], ["Assam", 17, datetime(2026, 5, 12), "=B2*2"], [], ["Sencha", None, True]]
    named = [
        {"tea": "Assam", "left": 17, "due": "2026-05-12T00:00:00", "worth": "=B2*2"},
        {"tea": "Sencha", "left": "", "due": True, "worth": ""},
    ]
    sheets = [{"name": "Stock", "columns": rows[0], "rows": named}]
    assert decoded(workbook(rows)) == decoded(workbook(rows, 2027)) == {"sheets": sheets}


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: zipped([("a", bytes(2 << 20))]), "body_mb"),
        (lambda: workbook([{"XFD": 1}] * 9), "body_mb"),
        (lambda: zipped([("a", "")]) + b"PK\1\2" * 100_001, "members"),
    ],
)
def test_an_archive_past_a_limit_is_refused(make, limit):
    with pytest.raises(FlagdiffError, match=rf"a\.har: .* limits\.{limit}"):
        decoded(make(), body_mb=1)
