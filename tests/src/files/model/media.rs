//! Images and recordings.

use super::*;

const FILES: [(&str, &str); 3] = [DOCS[0], ("docs/quay.png", "pixels"), ("docs/talk.mp3", "samples")];

#[test]
fn a_server_puts_them_into_words_once_and_only_when_asked() {
    let server = Server::new(|request| match request.path.as_str() {
        "/v1/audio/transcriptions" => Response::new(200, json!({"text": "Mind the ebb."})),
        _ => Response::text("A heron on a bollard."),
    });
    let desk = Desk::served(&server, &FILES);
    assert_mentions(&desk.run("EXTRACT FROM '%/docs'").warnings()[0], &["quay.png", "media = true"]);
    assert!(server.requests().is_empty());
    assert_eq!(desk.column("EXTRACT FROM '%/docs' WITH media = true, dry_run = true", "calls"), json!([2]));
    desk.run("EXTRACT FROM '%/docs' WITH media = true, concurrency = 1");
    assert_eq!(desk.column("EXTRACT FROM '%/docs'", "unchanged"), json!([3]));
    let found = desk.column("SEARCH 'heron ebb' TYPE chunk | ORDER BY id | RETURN document", "document");
    assert_eq!(found, json!(["quay.png", "talk.mp3"]));
    desk.run("FORGET 'quay.png'; EXTRACT FROM '%/docs'");
    let [image, audio] = <[Request; 2]>::try_from(server.requests()).unwrap();
    assert_eq!(image.body["messages"][0]["content"][1]["image_url"]["url"], "data:image/png;base64,cGl4ZWxz");
    let boundary =
        audio.header("content-type").unwrap().strip_prefix("multipart/form-data; boundary=").unwrap();
    let parts =
        ["\r\n\r\nwhisper-1\r\n", "filename=\"audio.mp3\"", &format!("\r\n\r\nsamples\r\n--{boundary}--")];
    assert_mentions(audio.body.as_str().unwrap(), &parts);
}

#[test]
fn without_one_that_can_they_are_skipped_by_name() {
    let server = Server::new(|_| Response::error(400, "invalid_request_error", "this model has no eyes"));
    for (desk, why) in [(Desk::with(&FILES), "no model is named"), (Desk::served(&server, &FILES), "no eyes")]
    {
        let output = desk.run("EXTRACT FROM '%/docs' WITH media = true");
        assert_eq!([&json!(output)["rows"][0]["added"], &json!(output)["rows"][0]["skipped"]], [1, 2]);
        assert_mentions(&output.warnings()[0], &["quay.png", why]);
        assert_mentions(&output.warnings()[1], &["talk.mp3", why]);
    }
}
