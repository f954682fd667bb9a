"""Where the settings for S3 come from."""

import json
import time
from datetime import datetime, timedelta, timezone

import pytest
from object_stores import KEY, SECRET
from remote_support import at_first, fault_of, report_of, whole
from servers import FileServer, Proxy, Reply


@pytest.fixture
def home(minio, tmp_path, monkeypatch):
    """The files of ~/.aws are all there is, but that the endpoint stays named."""
    (tmp_path / ".aws").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in (
        "CONFIG_FILE",
        "SHARED_CREDENTIALS_FILE",
        "ACCESS_KEY_ID",
        "SECRET_ACCESS_KEY",
        "REGION",
    ):
        monkeypatch.delenv(f"AWS_{name}")
    minio.put("private", b"hello")
    return tmp_path / ".aws"


def test_a_wrong_secret_is_a_fault_that_does_not_show_it(s3, monkeypatch):
    path = s3.put("private", b"hello")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "WRONG")
    message = fault_of(whole, path)
    assert message.startswith(path) and "403" in message
    assert "WRONG" not in message and KEY not in message


def test_the_region_is_learnt_from_the_server(garage, monkeypatch):
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    assert whole(garage.put("private", b"hello")) == b"hello"


def test_unsigned_access(minio, home, class_tree, monkeypatch):
    message = fault_of(whole, "s3://data/private")
    assert "403 (AccessDenied)" in message and "AWS_PROFILE" in message

    root = minio.upload(class_tree, "public")
    anyone = {"Effect": "Allow", "Principal": {"AWS": ["*"]}}
    reads = anyone | {"Action": ["s3:GetObject"], "Resource": ["arn:aws:s3:::data/public/*"]}
    lists = anyone | {"Action": ["s3:ListBucket"], "Resource": ["arn:aws:s3:::data"]}
    for rights, path, count in (([reads], "/ant/{0..6}.png", 7), ([reads, lists], "", 21)):
        policy = {"Version": "2012-10-17", "Statement": rights}
        minio.send("/data", json.dumps(policy).encode(), "policy=")
        assert report_of("read", "images", root + path)["samples"] == count

    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "unknown")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "unknown")
    assert "403" in fault_of(whole, f"{root}/ant/notes.txt")
    monkeypatch.setenv("AWS_NO_SIGN_REQUEST", "YES")
    assert whole(f"{root}/ant/notes.txt") == b"not an image"


def test_profiles(home, monkeypatch):
    keys = f"aws_access_key_id={KEY}\r\n; aws_secret_access_key = old\r\nAWS_Secret_Access_Key = {SECRET} \r\n"
    (home / "credentials").write_text(f"\ufeff[default]\r\n{keys}")
    (home / "config").write_text(
        f'[default]\naws_secret_access_key = older\n[profile  "my work"] # note\ns3 =\n  aws_access_key_id = no\n{keys}'
        "[profile role]\nrole_arn = arn:aws:iam::1:role/reader\nsource_profile = default\n"
    )
    assert whole("s3://data/private") == b"hello"
    monkeypatch.setenv("AWS_PROFILE", "my work")
    assert whole("s3://data/private") == b"hello"
    monkeypatch.setenv("AWS_PROFILE", "role")
    assert "export-credentials --profile role" in fault_of(whole, "s3://data/private")
    monkeypatch.setenv("AWS_PROFILE", "play")
    assert "the AWS profile 'play' is in neither" in fault_of(whole, "s3://data/private")


@pytest.mark.parametrize(
    "lines", ["endpoint_url = {}", "services = own\n[services own]\ns3 =\n  endpoint_url = {}"]
)
def test_a_profile_names_the_endpoint(home, lines, monkeypatch):
    # The region is refused before any request, so a mistake here could not reach AWS.
    (home / "config").write_text("[default]\nregion = no/where\n" + lines.format("store:9000"))
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    assert "the S3 endpoint 'store:9000' must start with" in fault_of(whole, "s3://data/private")


def test_a_credential_process_is_run_again_before_its_answer_expires(home):
    def answer(secret, seconds):
        zone = timezone(timedelta(hours=-5))
        expiry = (datetime.now(zone) + timedelta(seconds=seconds)).isoformat()
        given = {"Version": 1, "AccessKeyId": KEY, "SecretAccessKey": secret, "Expiration": expiry}
        (home / "the answer").write_text(json.dumps(given))

    (home / "config").write_text(f'[default]\ncredential_process = cat "{home}/the answer"')
    (home / "the answer").write_text("SECRET")
    assert "did not print JSON" in (message := fault_of(whole, "s3://data/private"))
    assert "SECRET" not in message
    answer(SECRET, -5)
    assert "have expired" in fault_of(whole, "s3://data/private")

    answer("wrong", 4)
    assert "403" in fault_of(whole, "s3://data/private")
    answer(SECRET, 3600)
    time.sleep(2.1)
    assert whole("s3://data/private") == b"hello"
    (home / "the answer").unlink()
    assert whole("s3://data/private") == b"hello"


def test_credentials_outlast_a_failed_refresh_until_they_expire(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/a").write_bytes(b"hello")
    (tmp_path / "config").write_text(f'[default]\ncredential_process = cat "{tmp_path}/answer"')
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    with FileServer(tmp_path) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        end = int(time.time()) + 6
        expiry = datetime.fromtimestamp(end, timezone(timedelta(hours=1))).isoformat()
        given = {"AccessKeyId": KEY, "SecretAccessKey": SECRET, "Expiration": expiry}
        (tmp_path / "answer").write_text(json.dumps(given))
        assert whole("s3://data/a") == b"hello"
        (tmp_path / "answer").unlink()
        time.sleep(max(end - time.time(), 0) / 2 + 0.1)  # Until a refresh is due.
        assert whole("s3://data/a") == b"hello"
        time.sleep(max(end - time.time(), 0) + 0.1)
        assert "credential_process failed" in fault_of(whole, "s3://data/a")


def test_a_redirect_that_names_a_region_is_signed_anew(tmp_path, monkeypatch):
    with FileServer(tmp_path) as server, FileServer(tmp_path) as other:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
        moved = Reply.of(307, Location=f"{other.url}/a", x_amz_bucket_region="eu-west-1")
        server.fault = at_first(moved, Reply.of(200, b"hello"))
        assert whole("s3://moved/a") == b"hello"
    assert "/eu-west-1/s3/" in server.requests[1].headers["authorization"] and not other.requests


def test_a_session_token_is_signed_and_stays_in_its_header(tmp_path, monkeypatch):
    with FileServer(tmp_path) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL_S3", server.url)
        for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"):
            monkeypatch.setenv(f"AWS_{name}", name.lower())
        assert "404" in fault_of(whole, "s3://data/a")
        monkeypatch.setenv("AWS_SESSION_TOKEN", "a\r\nOther: header")
        assert "control character" in fault_of(whole, "s3://data/a")
    (request,) = server.requests
    assert request.headers["x-amz-security-token"] == "session_token"
    assert ";x-amz-security-token, " in request.headers["authorization"]


def test_a_request_timeout_of_s3_is_tried_again(minio, monkeypatch):
    with Proxy(minio.url) as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.url)
        proxy.fault = at_first(Reply.of(400, b"<Error><Code>RequestTimeout</Code></Error>"))
        assert whole(minio.put("private", b"hello")) == b"hello"
