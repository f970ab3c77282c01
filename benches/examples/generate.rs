//! `generate FOLDER SCALE` writes `nodes.tsv` and `edges.tsv` for a seeded graph of STaRK-MAG's shape. At scale 1 it
//! has 1.9 million nodes, 20 million edges, 200 million Zipf-distributed words and hubs past 100,000 edges.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use fastrand::Rng;

const VOCABULARY: usize = 1_000_000;
/// They make the text English, as MAG's is. Text in another language is indexed under that language's stems too.
const COMMONEST: &str =
    "the of and in to is for that with on by are as this we be from an at which it these was have can";

/// Each node type, how many there are at scale 1, and the words in each one's name and text.
const NODES: [(&str, usize, usize, usize); 4] = [
    ("paper", 700_000, 10, 271),
    ("author", 1_130_000, 3, 0),
    ("field", 60_000, 2, 0),
    ("institution", 10_000, 4, 0),
];

/// Each edge type, the places in [`NODES`] of its ends, how many there are, and whether targets follow Zipf's law.
const EDGES: [(&str, usize, usize, usize, bool); 4] = [
    ("has_topic", 0, 2, 7_900_000, true),
    ("cites", 0, 0, 4_900_000, true),
    ("writes", 1, 0, 6_800_000, false),
    ("affiliated_with", 1, 3, 1_100_000, true),
];

/// A rank below `count`, drawn with a chance inversely proportional to itself.
fn zipf(rng: &mut Rng, count: usize) -> usize {
    (((count + 1) as f64).powf(rng.f64()) as usize - 1).min(count - 1)
}

/// Commoner words are shorter. Syllables end in vowels that the stemmer leaves alone.
fn word(mut rank: usize) -> String {
    if let Some(word) = COMMONEST.split(' ').nth(rank) {
        return word.to_owned();
    }
    let mut word = String::new();
    loop {
        word.extend([b"bcdfghjklmnprstvwxz"[rank % 19], b"aou"[rank / 19 % 3]].map(char::from));
        rank /= 57;
        if rank == 0 {
            return word;
        }
    }
}

fn create(path: &Path, header: &str) -> io::Result<BufWriter<File>> {
    let mut file = BufWriter::with_capacity(1 << 20, File::create(path)?);
    writeln!(file, "{header}")?;
    Ok(file)
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, folder, scale] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: generate FOLDER SCALE".into());
    };
    let (folder, scale) = (Path::new(folder), scale.parse::<f64>()?);
    let scaled = |count: usize| ((count as f64 * scale) as usize).max(1);
    let (mut rng, words) = (Rng::with_seed(0), (0..VOCABULARY).map(word).collect::<Vec<_>>());
    fs::create_dir_all(folder)?;

    let mut file = create(&folder.join("nodes.tsv"), "id\ttype\tname\ttext")?;
    for (kind, count, name, text) in NODES {
        for number in 0..scaled(count) {
            let mut phrase =
                |len| (0..len).map(|_| &*words[zipf(&mut rng, VOCABULARY)]).collect::<Vec<_>>().join(" ");
            writeln!(file, "{kind}:{number}\t{kind}\t{}\t{}", phrase(name), phrase(text))?;
        }
    }
    file.flush()?;

    let mut file = create(&folder.join("edges.tsv"), "source\ttype\ttarget")?;
    for (kind, source, target, count, skewed) in EDGES {
        let ((source, sources, ..), (target, targets, ..)) = (NODES[source], NODES[target]);
        for _ in 0..scaled(count) {
            let to = if skewed { zipf(&mut rng, scaled(targets)) } else { rng.usize(..scaled(targets)) };
            writeln!(file, "{source}:{}\t{kind}\t{target}:{to}", rng.usize(..scaled(sources)))?;
        }
    }
    Ok(file.flush()?)
}
