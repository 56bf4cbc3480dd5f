"""The setting `openapi`: route patterns, and the operations that the suite never called."""

import json

import pytest
import yaml
from support import blocking, call, compare

import flagdiff

GET = {"get": {}}
BLOG = {"/articles/{slug}": {"get": {}, "delete": {}}, "/articles/feed": GET, "/tags": GET}


def described(folder, paths, requests, later=None, *, config="", dump=json.dumps, **top):
    top = top if "swagger" in top else {"openapi": "3.1.0", **top}
    (folder / "spec").mkdir(exist_ok=True, parents=True)
    (folder / "spec/api").write_text(dump({**top, "paths": paths}))
    off, on = ([call(request, {"n": 1}) for request in side] for side in (requests, later or requests))
    return compare(folder, off, on, config=f'openapi = "spec/api"\n{config}')


def routes(report):
    return sorted(one.route for one in report.comparisons[0].progress)


def never_called(report):
    return report.comparisons[0].never_called


@pytest.mark.parametrize("dump", [json.dumps, yaml.safe_dump])
@pytest.mark.parametrize(
    "top",
    [
        {"servers": [{"url": "https://blog.example/api/"}]},
        {"servers": [{"url": "api"}, {"url": "/beta"}]},
        {
            "servers": [
                {
                    "url": "{at}://x:{port}/{base}",
                    "variables": {"at": {"default": "http"}, "port": {"default": 80}, "base": {"default": "api"}},
                }
            ]
        },
        {"swagger": "2.0", "host": "blog.example", "basePath": "/api"},
    ],
)
def test_patterns_name_the_routes_and_a_literal_path_outranks_a_variable(tmp_path, dump, top):
    requests = ["GET /api/articles/dragons", "GET /api/articles/feed?page=2", "GET /api/articles/cats", "GET /health"]
    report = described(tmp_path, BLOG, requests, dump=dump, **top)
    assert routes(report) == ["GET /api/articles/feed", "GET /api/articles/{slug}", "GET /health"]
    assert never_called(report) == ["DELETE /api/articles/{slug}", "GET /api/tags"]
    assert (report.verdict, report.warnings) == ("pass", [])


@pytest.mark.parametrize(("called", "left"), [("feed", "{slug}"), ("cats", "feed"), ("12", "feed")])
def test_a_call_counts_for_one_operation(tmp_path, called, left):
    paths = {"/articles/{slug}": GET, "/articles/feed": GET}
    assert never_called(described(tmp_path, paths, [f"GET /articles/{called}"])) == [f"GET /articles/{left}"]


def test_a_call_that_only_one_run_makes_counts(tmp_path):
    report = described(tmp_path, BLOG, ["GET /tags"], ["GET /tags", "GET /articles/feed"])
    assert never_called(report) == ["DELETE /articles/{slug}", "GET /articles/{slug}"]


def test_the_users_own_patterns_come_first(tmp_path):
    report = described(tmp_path, BLOG, ["DELETE /articles/cats"], config='paths = ["/articles/{name}"]')
    assert routes(report) == ["DELETE /articles/{name}"] and "DELETE /articles/{slug}" not in never_called(report)


def test_any_server_of_an_operation_will_do(tmp_path):
    version = {"url": "/{v}", "variables": {"v": {"default": "v1", "enum": ["v1", "v2"]}}}
    paths = {"/a/{x}": GET, "/b": {"servers": [{"url": "/path"}], "get": {}, "put": {"servers": [{"url": "/own"}]}}}
    report = described(tmp_path, paths, ["GET /v2/a/b", "PUT /own/b", "GET /v1/b"], servers=[version])
    assert "GET /v2/a/{x}" in routes(report) and never_called(report) == ["GET /path/b"]


@pytest.mark.parametrize("prefix", ["/v1", "/v2"])
def test_the_document_may_be_of_either_side_of_a_move(tmp_path, prefix):
    sides = ([f"GET {at}/articles/cats"] for at in ("/v1", "/v2"))
    report = described(tmp_path, BLOG, *sides, config='moved = { "/v1" = "/v2" }', servers=[{"url": prefix}])
    assert routes(report) == ["GET /v1/articles/{slug}"] and report.comparisons[0].compared == 1
    assert len(never_called(report)) == 3


def test_a_variable_within_a_segment_takes_in_no_other_path(tmp_path):
    paths = {"/jobs/{name}:cancel": {"post": {}}, "/jobs/{name}:start": {"post": {}}, "/files/{name}.csv": GET}
    report = described(tmp_path, paths, ["POST /jobs/nightly:start", "GET /files/12.csv"])
    assert never_called(report) == ["POST /jobs/{name}:cancel"]


def test_references_are_followed_within_the_document(tmp_path):
    paths = {
        "/a": {"$ref": "#/components/pathItems/a~1b", "additionalOperations": {"COPY": {}}},
        "/b/{x}": {"$ref": "b.yaml"},
        "/c": {"$ref": "c.yaml"},
        "x-note": "no path",
    }
    report = described(tmp_path, paths, ["PUT /b/y"], components={"pathItems": {"a/b": GET}})
    assert (routes(report), never_called(report)) == (["PUT /b/{x}"], ["ANY /c", "COPY /a", "GET /a"])


def test_an_operation_is_never_called_only_if_no_shard_called_it(tmp_path):
    shards = [described(tmp_path / one, BLOG, [f"GET /articles/{one}"]) for one in ("feed", "cats")]
    assert never_called(flagdiff.merge(*shards)) == ["DELETE /articles/{slug}", "GET /tags"]


def test_a_document_that_fits_no_call_is_pointed_out(tmp_path):
    [warning] = described(tmp_path, BLOG, ["GET /api/tags"]).warnings
    assert "no call fits an operation" in warning


def test_yaml_as_people_write_it(tmp_path):
    document = (
        "# thé\r\nswagger: 2.0\r\npaths:\r\n  /a/{x}:\r\n    get:\r\n    put: {example: [0000-00-00, =, !Ref b]}\r\n"
    )
    (tmp_path / "api.yaml").write_bytes(document.encode("utf-16"))
    report = compare(
        tmp_path, [call("GET /a/b", {"n": 1})], [call("GET /a/b", {"n": 2})], config='openapi = "api.yaml"'
    )
    assert (blocking(report), never_called(report)) == (["n value_changed"], ["PUT /a/{x}"])


FAULTS = [
    (None, "no such file"),
    (" \n", "the file is empty"),
    ('{"openapi": "3.0.0", "paths": {', "the JSON is cut off"),
    ("\nopenapi: 3.0.0\npaths:\n\t/a: {}", "not valid YAML at line 4"),
    ("openapi: \x01", "not valid YAML .a control character"),
    ("<html>Not Found</html>", "must have the key openapi"),
    ("openapi: 4.0.0", "must have the key openapi, at 3.x"),
    ("openapi: 3.0.0\npaths: {/a: {}}", "no operations"),
    ("openapi: 3.0.0\npaths: [/a]", r"Expected object, got array - at \$.paths"),
    ("openapi: 3.0.0\npaths: {a: {get: {}}}", 'paths: "a" must start with a slash'),
    ("openapi: 3.0.0\npaths: {/a: get}", "paths: /a: Expected object, got str"),
    ("openapi: 3.0.0\nservers: [{uri: /}]", "missing required field url"),
    ("openapi: 3.0.0\npaths: {/a: {$ref: '#/b'}}", '"#/b" refers to nothing'),
    ("openapi: 3.0.0\npaths: {/a: {$ref: '#/paths/~1a'}}", "nested too deeply"),
    ("a: " + "[" * 100_000, "maximum nesting depth"),
]


@pytest.mark.parametrize(("content", "cause"), FAULTS, ids=[cause for _, cause in FAULTS])
def test_a_bad_document_is_named_in_one_line(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "api.yaml").write_text(content)
    with pytest.raises(flagdiff.FlagdiffError, match=rf"^\S*api\.yaml: .*{cause}.*$"):
        compare(tmp_path, {}, {}, config='openapi = "api.yaml"')
