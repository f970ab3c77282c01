//! Finds a model's files: in a folder, or in the Hugging Face cache, which it fills from the hub when it may.
//!
//! The cache has the layout and obeys the variables of the hub's own clients, so that a model is fetched once for all.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::blocking::{Client, RequestBuilder, Response};
use reqwest::redirect::Policy;
use reqwest::{StatusCode, Url};

use super::Download;
use crate::job::Job;
use crate::models::server::client_for;
use crate::{Code, Error, Result};

const TOKENIZER: &str = "tokenizer.json";
/// The first that exists is used. The quantised one is a quarter of the size, and faster.
const WEIGHTS: [&str; 4] =
    ["onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx"];
const LARGEST_FILE: u64 = 2 << 30;
/// How long the hub may be silent.
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Files {
    /// A name that finds them again from any working directory.
    pub name: String,
    pub tokenizer: PathBuf,
    pub weights: PathBuf,
}

/// `name` is a folder, an ONNX file in one, or the `owner/name` of a model on the hub.
pub(super) fn find(name: &str, download: Download, job: &Job) -> Result<Files> {
    if let Ok(path) = std::path::absolute(name)
        && path.exists()
    {
        return within(&path, &path.to_string_lossy()).ok_or_else(|| {
            Error::new(Code::NoModel, format!("{} holds no model", path.display()))
                .with_help(format!("a model's folder has {TOKENIZER} and {}", WEIGHTS[1]))
        });
    }
    let is_word = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    if !name.split_once('/').is_some_and(|(owner, model)| is_word(owner) && is_word(model)) {
        return Err(Error::new(Code::NoModel, format!("there is no model folder {name:?}"))
            .with_help("name a folder, or a model on the Hugging Face hub as owner/name"));
    }
    let cache = cache()?.join(format!("models--{}", name.replace('/', "--")));
    let cached = || {
        let commit = fs::read_to_string(cache.join("refs/main")).ok()?;
        within(&cache.join("snapshots").join(commit.trim()), name)
    };
    if let Some(files) = cached() {
        return Ok(files);
    }
    let absent =
        |help| Error::new(Code::NoModel, format!("the model {name} is not on this machine")).with_help(help);
    if download == Download::Forbidden {
        return Err(absent(
            "SET embeddings = local downloads it; WITH embeddings = off does without vectors",
        ));
    }
    if variable("HF_HUB_OFFLINE").is_some_and(|on| ["1", "on", "yes", "true"].contains(&&*on.to_lowercase()))
    {
        return Err(absent("unset HF_HUB_OFFLINE to download it, or name a folder that holds it"));
    }
    Hub::new(name, job)?.fetch(&cache)?;
    cached().ok_or_else(|| absent("its files were removed as they were downloaded; try again"))
}

fn within(path: &Path, name: &str) -> Option<Files> {
    let (weights, folders) = if path.is_file() {
        (path.to_owned(), 3)
    } else {
        (WEIGHTS.iter().map(|file| path.join(file)).find(|file| file.is_file())?, 1)
    };
    let tokenizer =
        path.ancestors().take(folders).map(|folder| folder.join(TOKENIZER)).find(|file| file.is_file())?;
    Some(Files { name: name.to_owned(), tokenizer, weights })
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn cache() -> Result<PathBuf> {
    let under = |name, rest| variable(name).map(|folder| Path::new(&folder).join(rest));
    variable("HF_HUB_CACHE")
        .map(PathBuf::from)
        .or_else(|| under("HF_HOME", "hub"))
        .or_else(|| under("XDG_CACHE_HOME", "huggingface/hub"))
        .or_else(|| Some(std::env::home_dir()?.join(".cache/huggingface/hub")))
        .ok_or_else(|| {
            Error::new(Code::NoModel, "there is no folder to keep models in").with_help("set HF_HOME")
        })
}

/// One model's download.
struct Hub<'a> {
    name: &'a str,
    endpoint: Url,
    job: &'a Job,
}

impl<'a> Hub<'a> {
    fn new(name: &'a str, job: &'a Job) -> Result<Self> {
        let endpoint = Url::parse(variable("HF_ENDPOINT").as_deref().unwrap_or("https://huggingface.co"))
            .map_err(|_| Error::new(Code::ModelRefused, "HF_ENDPOINT is not a URL"))?;
        Ok(Self { name, endpoint, job })
    }

    fn host(&self) -> String {
        self.endpoint.origin().ascii_serialization()
    }

    fn failure(&self, code: Code, cause: impl std::fmt::Display) -> Error {
        Error::new(code, format!("cannot download {} from {}: {cause}", self.name, self.host())).with_help(
            "check the name, the network, HF_ENDPOINT and, for a private model, HF_TOKEN; or name a folder that holds it",
        )
    }

    fn unreachable(&self, error: &(dyn std::error::Error + 'static)) -> Error {
        let cause = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
        self.failure(Code::ModelUnreachable, cause)
    }

    fn client(&self, redirects: Policy) -> Result<Client> {
        let builder = client_for(&self.endpoint).redirect(redirects).timeout(PATIENCE);
        builder.build().map_err(|error| self.unreachable(&error))
    }

    fn url(&self, revision: &str, file: &str) -> String {
        format!("{}/{}/resolve/{revision}/{file}", self.endpoint.as_str().trim_end_matches('/'), self.name)
    }

    /// None if there is no such file. The token does not follow a redirect to another host.
    fn send(&self, request: RequestBuilder) -> Result<Option<Response>> {
        let request = variable("HF_TOKEN")
            .into_iter()
            .fold(request, |request, token| request.bearer_auth(token.trim()));
        let response = request.send().map_err(|error| self.unreachable(&error.without_url()))?;
        match response.status() {
            StatusCode::NOT_FOUND => Ok(None),
            status if status.as_u16() >= 400 => {
                Err(self.failure(Code::ModelRefused, format!("it answered {status}")))
            }
            _ => Ok(Some(response)),
        }
    }

    /// Both files come from one commit, and the cache points at it only once both are whole.
    fn fetch(&self, cache: &Path) -> Result<()> {
        let lacks = |file| self.failure(Code::ModelRefused, format!("it has no such model with {file}"));
        // The commit is named by the hub's own reply, and not by the store that it redirects to.
        let head = self.send(self.client(Policy::none())?.head(self.url("main", TOKENIZER)))?;
        let head = head.ok_or_else(|| lacks(TOKENIZER))?;
        let commit = head.headers().get("x-repo-commit").and_then(|commit| commit.to_str().ok());
        let commit =
            commit.filter(|commit| commit.len() == 40 && commit.bytes().all(|c| c.is_ascii_hexdigit()));
        let commit = commit.unwrap_or("main");
        let client = self.client(Policy::default())?;
        let snapshot = cache.join("snapshots").join(commit);
        let mut bytes = 0;
        for choices in [&[TOKENIZER][..], &WEIGHTS] {
            let offer = |file| {
                Some(self.send(client.get(self.url(commit, file))).transpose()?.map(|reply| (file, reply)))
            };
            let (file, response) =
                choices.iter().copied().find_map(offer).ok_or_else(|| lacks(choices[0]))??;
            let total = response.content_length();
            bytes += self.save(response, total, &snapshot.join(file))?;
        }
        self.save(commit.as_bytes(), None, &cache.join("refs/main"))?;
        let name = self.name;
        let host = self.host();
        let megabytes = bytes.div_ceil(1_000_000);
        self.job.warn(format!("downloaded {name} ({megabytes} MB) from {host} to {}", cache.display()));
        Ok(())
    }

    /// The file appears whole or not at all.
    fn save(&self, mut from: impl Read, total: Option<u64>, to: &Path) -> Result<u64> {
        let folder = to.parent().unwrap_or(to);
        let failed = |cause| Error::io("write", to, cause);
        fs::create_dir_all(folder).map_err(failed)?;
        let mut aside =
            tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path)).map_err(failed)?;
        let task = format!("downloading {} from {}", self.name, self.host());
        let mut buffer = vec![0; 1 << 18];
        let mut done = 0;
        loop {
            self.job.progress(&task, done, total)?;
            if total.unwrap_or(0).max(done) > LARGEST_FILE {
                return Err(self
                    .failure(Code::Limit, format!("a file passes the limit of {} GiB", LARGEST_FILE >> 30)));
            }
            match from.read(&mut buffer).map_err(|error| self.unreachable(&error))? {
                0 => break,
                read => {
                    aside.write_all(&buffer[..read]).map_err(failed)?;
                    done += read as u64;
                }
            }
        }
        aside.as_file().sync_data().map_err(failed)?;
        aside.persist(to).map_err(|error| failed(error.error))?;
        Ok(done)
    }
}
