"""A change that sits beside noise, in the same value or the same field, is still a finding."""

import pytest
from support import SIDES, blocking, call, compare

HEX = ("7c1e9a4b", "d3f08b62", "5ab7e1c9", "e94d2f70")
DIGESTS = ("0b9c4e1f7a2d48c6b35e9f01d7a6c284", "e7d3a05c91f84b2ea6c0d95b3f1847ce", "4f6a8d20c5b1479e93d7e2a8b0c61f5d")


def fields(report):
    return [found.partition(" ")[0] for found in blocking(report)]


def created(port, folder, shift=0):
    link = f"http://localhost:{port}/v2/{folder}"
    return [
        call("POST /v2/pages", {"id": n}, status=201, send={"n": n}, headers={"Location": f"{link}/{n + shift}"})
        for n in (11, 21, 31)
    ]


@pytest.mark.parametrize(("folder", "shift", "passes"), [("pages", 0, True), ("posts", 0, False), ("pages", 1, False)])
def test_a_link_to_a_new_entity_is_compared_beyond_its_host(tmp_path, folder, shift, passes):
    found = fields(compare(tmp_path, created(7001, "pages"), created(7002, folder, shift)))
    assert set(found) == (set() if passes else {":header.location"})


@pytest.mark.parametrize(
    ("later", "passes"),
    [
        (["stately-wren-58", "brawny-mole-407", "upbeat-koi-91"], True),
        (["brawny-crab-us-732", "gifted-owl-us-19", "merry-yak-us-260"], False),
        (["brawny-toad-732", "gifted-toad-19", "merry-toad-260"], False),
    ],
)
def test_names_that_a_server_coins(tmp_path, later, passes):
    def runs(names):
        return [call("POST /runs", {"name": name}, send={"n": n}) for n, name in enumerate(names)]

    off = runs(["brawny-crab-732", "gifted-owl-19", "merry-yak-260"])
    assert (not blocking(compare(tmp_path, off, runs(later)))) == passes


@pytest.mark.parametrize("unit", [1, 1000, 1.0])
def test_a_time_that_moves_in_the_control_may_not_become_zero(tmp_path, unit):
    off, control = ({"created": int(SIDES[side][0].timestamp()) * unit} for side in ("off", "control"))
    assert fields(compare(tmp_path, off, {"created": 0 * unit}, control=control)) == ["created"]


@pytest.mark.parametrize(
    ("frame", "later", "passes"),
    [
        ("/files/{}/raw", "/files/{}/raw", True),
        ("/files/{}/raw", "/files/{}/raw/edit", False),
        ("/files/{}/raw", "/beta/files/{}/raw", False),
        ("/files/by/{}/raw", "/files/sorted/by/{}/raw", False),
        ("/avatar/{}?s=42&style=retro", "/avatar/{}?s=43&style=retro", False),
    ],
)
def test_a_control_frees_only_the_word_that_it_moved(tmp_path, frame, later, passes):
    off, control = ({"link": frame.format(word)} for word in ("amber", "birch"))
    assert (not blocking(compare(tmp_path, off, {"link": later.format("cedar")}, control=control))) == passes


@pytest.mark.parametrize("key", ["next", "link"])
def test_a_number_in_a_moving_link_is_no_cursor_and_no_gap_between_times(tmp_path, key):
    def page(side, word, size):
        return {"at": SIDES[side][0].isoformat(), key: f"/lists/{word}?page_size={size}"}

    report = compare(tmp_path, page("off", HEX[0], 1), page("on", HEX[1], 2), control=page("control", HEX[2], 1))
    assert fields(report) == [key]


@pytest.mark.parametrize(("digest", "passes"), [(DIGESTS[1], True), (DIGESTS[1][:16], False)])
def test_a_digest_within_a_moving_text_keeps_its_width(tmp_path, digest, passes):
    off, on, control = {"ds": f"3580 13 2 {DIGESTS[0]}"}, {"ds": f"290 13 2 {digest}"}, {"ds": f"17 13 2 {DIGESTS[2]}"}
    assert (not blocking(compare(tmp_path, off, on, control=control))) == passes


@pytest.mark.parametrize(
    ("off", "on", "unsure"),
    [
        (41873, 52906, True),
        ("listening on 41873", "listening on 52906", True),
        (f"35801 {DIGESTS[0]}", f"29047 {DIGESTS[1]}", True),
        (f"35 {DIGESTS[0]}", f"29 {DIGESTS[1]}", False),
        (604800, 86400, False),
        (1999, 2149, False),
        (41873, 41874, False),
        ("0441013597", "441013597", False),
        ("2031-03-04T08:00:00Z", "2031-03-04T09:00:00Z", False),
    ],
)
def test_what_nobody_would_choose_is_unsure_without_a_control(tmp_path, off, on, unsure):
    (alone,) = compare(tmp_path, {"v": off}, {"v": on}).findings
    (controlled,) = compare(tmp_path, {"v": off}, {"v": on}, control={"v": off}).findings
    assert (alone.blocking, bool(alone.unsure), controlled.blocking, controlled.unsure) == (True, unsure, True, "")


@pytest.mark.parametrize(
    ("on", "passes"), [("C4XRW H7KDN TQZRM BVWKH JXNPD", True), ("C4XRW H7KDN TQZRM BVWKH ERROR1", False)]
)
def test_short_codes_are_judged_as_a_field_though_some_have_no_digit(tmp_path, on, passes):
    def booked(codes):
        return [call("POST /bookings", {"ref": code}, send={"n": n}) for n, code in enumerate(codes.split())]

    assert (not blocking(compare(tmp_path, booked("W3PLK 9GTVB MRKXD QHFZN ZPCWT"), booked(on)))) == passes


def test_a_short_word_that_moves_on_another_route_is_free(tmp_path):
    def avatars(digest, *shards):
        links = [f"https://{shard}.avatars.test/u/{digest[at:] + digest[:at]}" for at, shard in enumerate(shards)]
        return [call("GET /me", {"avatar": links[0]}), call("GET /team", {"avatar": links[1]})]

    off, on, control = avatars(DIGESTS[0], 2, 1), avatars(DIGESTS[1], 0, 2), avatars(DIGESTS[2], 2, 0)
    assert blocking(compare(tmp_path, off, on, control=control)) == []


@pytest.mark.parametrize(
    ("later", "passes"),
    [("x3Tm CwdZ 2NiA vpIe", True), ("x3Tm CwdZ", False), ("undefined", False), ("OVNh CwdZ 2NiA vpIe", False)],
)
def test_a_random_value_in_groups(tmp_path, later, passes):
    assert (not blocking(compare(tmp_path, {"code": "OVNh jpwF CmQR FD8O"}, {"code": later}))) == passes


@pytest.mark.parametrize("later", ["JAZZ-{}-stage", "jazz-{}-STAGE", "jazz-{}-vault"])
def test_a_plain_word_in_a_random_field_is_data(tmp_path, later):
    def events(first, second, last):
        return {"a": {"slug": f"jazz-{first}-stage"}, "b": {"slug": f"jazz-{second}-stage"}, "c": {"slug": last}}

    off, on = events(*HEX[:2], "jazz-1f6c3d8e-stage"), events(*HEX[2:], later.format("b82a05d7"))
    assert fields(compare(tmp_path, off, on)) == ["c.slug"]


def zone(sent, shown):
    return [call("POST /zones", {}, send={"name": sent}), call("GET /summary", {"latest": shown})]


@pytest.mark.parametrize(("shown", "passes"), [(HEX[1], True), (HEX[2], False)])
def test_a_made_up_word_keeps_its_partner_within_other_texts(tmp_path, shown, passes):
    off, on = zone(f"shop-{HEX[0]}.test.", f"www.shop-{HEX[0]}"), zone(f"shop-{HEX[1]}.test.", f"www.shop-{shown}")
    assert (not blocking(compare(tmp_path, off, on))) == passes


def test_an_answer_that_holds_the_other_runs_made_up_name(tmp_path):
    ours, theirs = f"shop-{HEX[0]}", f"shop-{HEX[1]}"
    assert fields(compare(tmp_path, zone(ours, ours), zone(theirs, ours))) == ["latest"]


def test_a_time_one_millisecond_after_the_sent_one_is_the_servers_own(tmp_path):
    def silence(side, sent, shown):
        start = SIDES[side][0].strftime("%Y-%m-%dT%H:%M:00")
        return [call("POST /silences", {"startsAt": f"{start}.{shown}Z"}, send={"startsAt": f"{start}.{sent}Z"})]

    for sent in range(100, 110):
        assert blocking(compare(tmp_path, silence("off", sent, sent + 1), silence("on", 702, 707))) == []


@pytest.mark.parametrize(("told", "passes"), [("Moved {0} to {1}", True), ("Moved {1} to {0}", False)])
def test_two_made_up_names_in_a_sentence_keep_their_places(tmp_path, told, passes):
    def move(source, target, text):
        return [call("POST /moves", {"summary": text.format(source, target)}, send={"from": source, "to": target})]

    off, on = (
        move(f"cart-{HEX[0]}", f"list-{HEX[1]}", "Moved {0} to {1}"),
        move(f"cart-{HEX[2]}", f"list-{HEX[3]}", told),
    )
    assert (not blocking(compare(tmp_path, off, on))) == passes


@pytest.mark.parametrize(("query", "passes"), [("", True), ("?q=tea&by=price", False)])
def test_a_short_list_that_shuffles_for_one_request_has_no_order_for_a_plainer_one(tmp_path, query, passes):
    def lists(first, second):
        return [call("GET /stock?q=tea", first), call(f"GET /stock{query}", second)]

    ours, other = ["mint", "sencha", "assam"], ["assam", "mint", "sencha"]
    report = compare(tmp_path, lists(ours, ours), lists(ours, other), control=lists(other, ours))
    assert (not blocking(report)) == passes


@pytest.mark.parametrize(("old", "new", "passes"), [("admin", "owner", False), ("deadbeef", "cafefade", True)])
def test_a_word_is_no_draw_unless_it_is_like_the_others_of_its_key(tmp_path, old, new, passes):
    def named(*names):
        return {key: {"name": name} for key, name in zip(("team", "project", "role"), names, strict=True)}

    assert (not blocking(compare(tmp_path, named(*HEX[:2], old), named(*HEX[2:], new)))) == passes


@pytest.mark.parametrize(("key", "passes"), [("name", True), ("event", False)])
def test_a_list_that_shuffles_speaks_for_other_routes_only_where_they_list_the_same_things(tmp_path, key, passes):
    def lists(members, others):
        return [
            call("GET /members", {"items": [{"name": name} for name in members]}),
            call("GET /others", {"items": [{key: name} for name in others]}),
        ]

    ours, other = ["mia", "ada", "zoe"], ["zoe", "ada", "mia"]
    report = compare(tmp_path, lists(ours, ours), lists(ours, other), control=lists(other, ours))
    assert blocking(report) == ([] if passes else ["items order_changed"])


@pytest.mark.parametrize(
    ("query", "ties"),
    [
        ("sort=-state", True),
        ("orderBy=state desc&limit=9", True),
        ("q=kind = 1 order by state", True),
        ("q=is:mine sort:state", True),
        ("fields=title,state", False),
        ("filter=state eq open", False),
        ("sort=title&tag=state", False),
    ],
)
def test_rows_tie_in_a_column_only_if_the_request_sorts_by_it(tmp_path, query, ties):
    def listed(*titles):
        return [call(f"GET /tickets?{query}", [{"title": title, "state": "open"} for title in titles])]

    off, on = listed("vpn", "badge", "toner", "mouse"), listed("toner", "vpn", "mouse", "badge")
    report = compare(tmp_path, off, on, control=off)
    assert [(finding.kind, finding.blocking) for finding in report.findings] == [("order_changed", not ties)]


@pytest.mark.parametrize(("sent", "passes"), [("14:25:00", True), ("16:25:00", False)])
def test_a_time_in_a_moving_text_follows_the_clock_whatever_digits_the_control_shares(tmp_path, sent, passes):
    def mail(process, time):
        return {"mail": f"Subject: Hello\nReceived: by process {process}\nDate: Tue, 12 May 2026 {time} +0000\n"}

    off, control = mail(4390, "13:59:58"), mail(5539, "13:59:59")
    assert (not blocking(compare(tmp_path, off, mail(6789, sent), control=control))) == passes


@pytest.mark.parametrize("query", ["by=price", "sort=price&fields=price,createdAt"])
def test_rows_that_tie_in_another_column_keep_the_order_that_the_request_names(tmp_path, query):
    def listed(*prices):
        return [call(f"GET /teas?{query}", [{"price": one, "createdAt": "2020-01-02T03:04:05Z"} for one in prices])]

    off, on = listed(3, 5, 8, 13), listed(8, 3, 13, 5)
    assert blocking(compare(tmp_path, off, on, control=off)) == [":body order_changed"]
