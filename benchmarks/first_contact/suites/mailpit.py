"""Mailpit's inbox in a browser. A WebSocket tells the page of each change. With planted bugs."""

import smtplib
from email.message import EmailMessage
from email.utils import formatdate

from browser import runner  # noqa: F401
from bugs import Bug, later, mojibake, reverse, sub, swap
from client import made_up
from playwright.sync_api import expect
from servers import free_port, tool

SMTP = {"host": "127.0.0.1", "local_hostname": "shop.example"}


def serve(host, new):
    SMTP["port"] = free_port()
    command = [tool("mailpit") / "mailpit", "--listen", host.address, "--smtp", f"127.0.0.1:{SMTP['port']}"]
    host.start(*command, "--database", host.folder / "mail.db", "--disable-version-check", "--smtp-disable-rdns")


def send(subject, html="", invoice="", **headers):
    mail, order = EmailMessage(), made_up("order")
    headers |= {"From": "Zoë at the shop <zoe@shop.example>", "To": f"{made_up('buyer')}@example.com"}
    for name, value in {**headers, "Subject": f"{subject} {order}", "Date": formatdate()}.items():
        mail[name.replace("_", "-")] = value
    mail.set_content("Thank you for shopping with us.")
    if html:
        mail.add_alternative(html, subtype="html")
    if invoice:
        mail.add_attachment(invoice, subtype="csv", filename="invoice.csv")
    with smtplib.SMTP(**SMTP) as server:
        server.send_message(mail)
    return order


def open_inbox(page):
    with page.expect_websocket(), page.expect_response("**/api/v1/messages*"):
        page.goto("/")
    page.wait_for_timeout(500)


def arrives(page, subject, **mail):
    row = page.locator("a.message", has_text=send(subject, **mail))
    expect(row).to_be_visible()
    return row


def settle(page):
    """Mailpit sends its counts a quarter of a second after a change."""
    page.wait_for_timeout(1000)


def test_sees_mail_arrive(page):
    open_inbox(page)
    arrives(page, "Welcome")
    arrives(page, "Your receipt", Cc="books@shop.example")
    settle(page)


def test_reads_a_receipt(page):
    open_inbox(page)
    html = "<h1>Receipt</h1><table><tr><td>Tea</td><td>4.50</td></tr><tr><td>Cup</td><td>12.95</td></tr></table>"
    arrives(page, "Paid", html=f"{html}<a href='https://shop.example/returns'>Returns</a>").click()
    expect(page.frame_locator("#preview-html").get_by_role("heading")).to_have_text("Receipt")
    page.get_by_role("tab", name="Headers").click()
    expect(page.locator("#nav-headers")).to_contain_text("Subject")
    settle(page)


def test_prints_a_message(page):
    open_inbox(page)
    arrives(page, "Shipped", html="<h1>On its way</h1><p>Arrives on Tuesday, between 9:00 and 12:00.</p>")
    page.goto("/view/latest.html")
    expect(page.get_by_role("heading")).to_have_text("On its way")


def test_downloads_an_invoice(page):
    open_inbox(page)
    arrives(page, "Invoice", invoice="item,price\ntea,4.50\ncup,12.95\n").click()
    link = page.locator("a.attachment").first.get_attribute("href")
    assert "tea" in page.evaluate("async (link) => (await fetch(link)).text()", link)
    settle(page)


def test_searches_by_tag(page):
    open_inbox(page)
    for subject in ("Refund asked", "Refund approved", "Refund paid"):
        arrives(page, subject, X_Tags="Refunds")
    page.get_by_placeholder("Search mailbox").fill("tag:Refunds")
    with page.expect_response("**/api/v1/search*"):
        page.keyboard.press("Enter")
    expect(page.locator("a.message").first).to_contain_text("Refund")
    settle(page)


def test_deletes_a_message(page):
    open_inbox(page)
    arrives(page, "Newsletter").click()
    settle(page)
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        page.get_by_title("Delete message").click()
    settle(page)


def test_marks_all_read(page):
    open_inbox(page)
    page.get_by_role("button", name="Mark all read").locator("visible=true").click()
    page.locator("#MarkAllReadModal").get_by_role("button", name="Confirm").click()
    expect(page.locator("a.message:not(.read)")).to_have_count(0)
    settle(page)


SOCKET, MESSAGE = "GET /api/events", "GET /api/v1/message/{id}"
BUGS = [
    Bug("a pushed sender is decoded as Latin-1", SOCKET, "Data.From.Name", mojibake, "arrive", shows="ZoÃ«"),
    Bug(
        "a pushed message does not count its attachment",
        SOCKET,
        "Data.Attachments",
        swap(1, 0),
        "invoice",
        shows="Attachments",
    ),
    Bug("the pushed unread count stays above 0", SOCKET, "Data.Unread", swap(0, 4), "marks", shows="Unread"),
    Bug("a pushed message arrived an hour later", SOCKET, "Data.Created", later(hours=1), "deletes", shows="Created"),
    Bug("a printed page has another day", "GET /view/latest.html", ":body", sub("Tuesday", "Monday"), shows="Monday"),
    Bug("a price in a message's HTML is rounded", MESSAGE, "HTML", sub(r"12\.95", "13.00"), shows="13.00"),
    Bug("a download has another name", f"{MESSAGE}/part/2", ":header.content-disposition", sub("invoice.csv", "part2")),
    Bug("a search is oldest first", "GET /api/v1/search", "messages", reverse, kind="order_changed"),
]
