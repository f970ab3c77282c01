//! Finds a model's files: in a folder, or in the Hugging Face cache, which it fills from the hub when it may.
//!
//! The cache has the layout and obeys the variables of the hub's own clients, so that a model is fetched once for all.
//! The hub's Rust client is not used, as it brings over fifty crates and a C library for these few requests.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::blocking::{Client, ClientBuilder, RequestBuilder, Response};
use reqwest::redirect::Policy;
use reqwest::{StatusCode, Url};

use super::Download;
use crate::job::Job;
use crate::models::http::client_for;
use crate::{Code, Error, Result};

const TOKENIZER: &str = "tokenizer.json";
/// The first that exists is used. The quantised one is a quarter of the size, and faster.
const WEIGHTS: [&str; 4] =
    ["onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx"];
const LARGEST_FILE: u64 = 2 << 30;
const MOST_REDIRECTS: usize = 5;
/// Stands for the commit where a mirror names none.
const UNKNOWN_COMMIT: &str = "main";
/// How long the hub may be silent.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub(super) struct Files {
    /// A name that finds them again from any working directory.
    pub name: String,
    pub tokenizer: PathBuf,
    pub weights: PathBuf,
}

impl Files {
    /// A file that not every model has. The cache remembers, as the hub's clients do, that a model lacks it.
    pub fn optional(&self, file: &str, download: Download, job: &Job) -> Option<PathBuf> {
        let folder = self.tokenizer.parent()?;
        let path = folder.join(file);
        let cache = cache_of(&self.name).ok();
        if download == Download::Allowed
            && !path.is_file()
            && !is_offline()
            && let Some(cache) = cache.filter(|cache| folder.starts_with(cache))
            && let Some(commit) = folder.file_name()?.to_str()
            && let Err(error) =
                Hub::new(&self.name, job).and_then(|hub| hub.fetch_optional(&cache, commit, file))
        {
            job.warn(format!("{}; so the model is used as if it had no {file}", error.message()));
        }
        path.is_file().then_some(path)
    }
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
    let cache = cache_of(name)?;
    // Another client moves the ref when it fetches any one file of a newer commit.
    let cached = || {
        let commit = fs::read_to_string(cache.join("refs/main")).unwrap_or_default();
        within(&cache.join("snapshots").join(commit.trim()), name).or_else(|| snapshots(name).pop())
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
    if is_offline() {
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

fn is_offline() -> bool {
    variable("HF_HUB_OFFLINE").is_some_and(|on| ["1", "on", "yes", "true"].contains(&&*on.to_lowercase()))
}

fn path_variable(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(variable(name)?);
    match path.strip_prefix("~") {
        Ok(rest) => Some(std::env::home_dir()?.join(rest)),
        Err(_) => Some(path),
    }
}

fn home() -> Option<PathBuf> {
    let caches = || path_variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    path_variable("HF_HOME").or_else(|| Some(caches()?.join("huggingface")))
}

/// `HF_TOKEN`, or the one that `hf auth login` has saved.
fn token() -> Option<String> {
    let saved =
        || fs::read_to_string(path_variable("HF_TOKEN_PATH").or_else(|| Some(home()?.join("token")))?).ok();
    variable("HF_TOKEN").or_else(saved).map(|token| token.trim().to_owned()).filter(|token| !token.is_empty())
}

fn cache_of(name: &str) -> Result<PathBuf> {
    let all = path_variable("HF_HUB_CACHE").or_else(|| Some(home()?.join("hub"))).ok_or_else(|| {
        Error::new(Code::NoModel, "there is no folder to keep models in").with_help("set HF_HOME")
    })?;
    Ok(all.join(format!("models--{}", name.replace('/', "--"))))
}

/// Every whole version of a model in the cache, the latest last.
pub(super) fn snapshots(name: &str) -> Vec<Files> {
    let Ok(cache) = cache_of(name) else { return Vec::new() };
    let folders = fs::read_dir(cache.join("snapshots")).into_iter().flatten().flatten();
    let mut all = Vec::from_iter(folders.filter_map(|folder| within(&folder.path(), name)));
    all.sort_by_key(|files| files.weights.metadata().and_then(|file| file.modified()).ok());
    all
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
        let builder = ClientBuilder::from(client_for(&self.endpoint).redirect(redirects)).timeout(PATIENCE);
        builder.build().map_err(|error| self.unreachable(&error))
    }

    fn url(&self, revision: &str, file: &str) -> String {
        format!("{}/{}/resolve/{revision}/{file}", self.endpoint.as_str().trim_end_matches('/'), self.name)
    }

    /// None if there is no such file. The token does not follow a redirect to another host.
    fn send(&self, request: RequestBuilder) -> Result<Option<Response>> {
        let request = match token() {
            Some(token) => request.bearer_auth(token),
            None => request,
        };
        let response = request.send().map_err(|error| self.unreachable(&error.without_url()))?;
        match response.status() {
            StatusCode::NOT_FOUND => Ok(None),
            status if status.as_u16() >= 400 => {
                Err(self.failure(Code::ModelRefused, format!("it answered {status}")))
            }
            _ => Ok(Some(response)),
        }
    }

    /// The commit is named by the hub's own reply, and not by the store that it redirects to. A model that was
    /// renamed first redirects within the hub.
    fn latest_commit(&self) -> Result<Option<String>> {
        let client = self.client(Policy::none())?;
        let mut url = self.url("main", TOKENIZER);
        for _ in 0..MOST_REDIRECTS {
            let Some(head) = self.send(client.head(&url))? else { return Ok(None) };
            let header = |name: &str| head.headers().get(name)?.to_str().ok();
            if let Some(commit) = header("x-repo-commit")
                && commit.len() == 40
                && commit.bytes().all(|c| c.is_ascii_hexdigit())
            {
                return Ok(Some(commit.to_owned()));
            }
            match header("location").and_then(|location| head.url().join(location).ok()) {
                Some(next) if next.origin() == self.endpoint.origin() => url = next.into(),
                _ => break,
            }
        }
        Ok(Some(UNKNOWN_COMMIT.to_owned()))
    }

    fn fetch_optional(&self, cache: &Path, commit: &str, file: &str) -> Result<()> {
        let known_absent = cache.join(".no_exist").join(commit).join(file);
        if !known_absent.exists() {
            match self.send(self.client(Policy::default())?.get(self.url(commit, file)))? {
                Some(response) => {
                    self.save(response, None, &cache.join("snapshots").join(commit).join(file))?
                }
                None => self.save(std::io::empty(), None, &known_absent)?,
            };
        }
        Ok(())
    }

    /// Both files come from one commit, and the cache points at it only once both are whole.
    fn fetch(&self, cache: &Path) -> Result<()> {
        let lacks = |file| self.failure(Code::ModelRefused, format!("it has no such model with {file}"));
        let commit = &self.latest_commit()?.ok_or_else(|| lacks(TOKENIZER))?;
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
        // Other clients read the ref too, and need it to be a commit.
        if commit != UNKNOWN_COMMIT {
            self.save(commit.as_bytes(), None, &cache.join("refs/main"))?;
        }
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
