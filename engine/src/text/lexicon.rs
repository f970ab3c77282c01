//! The closed classes of words that shape a name. Open classes are never listed: a word that is
//! not here is judged by its capitals alone, in any language.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// Any other word.
    Open,
    /// Has a capital only because it starts a sentence or stands in a heading.
    Function,
    /// Stands in lower case inside one name: "Ludwig van Beethoven".
    Particle,
    /// Its full stop does not end the sentence.
    Abbreviation,
    /// Stands before a person's name and is often left out.
    Honorific,
    /// A month or a day, which names no thing on its own.
    Calendar,
}

const FUNCTION: &str = "\
    a about above according across additionally after afterwards again against all along also although \
    among an and another any are around as at based be because been before being below besides between \
    both but by can could currently despite did do does due during each either even eventually every few \
    finally following for formerly from further furthermore had has have having he her here his how \
    however i if in including initially instead into is it its just later like located many meanwhile \
    more moreover most much my neither nevertheless no nor not now of often on once one only or \
    originally other others our out over per previously prior several she should since so some sometimes \
    subsequently such than that the their them then there therefore these they this those though through \
    throughout thus to today together too two under unlike until upon using was we were what when where \
    whereas whether which while who whom whose why with within without would yet you your \
    anybody anyone anything everybody everyone everything hello herself hi him himself itself let maybe me \
    myself nobody none nothing ok okay otherwise perhaps please somebody someone something thank thanks \
    themselves tomorrow tonight unless whatever whenever whoever yes yesterday yours yourself";
const PARTICLES: &str = "\
    af al ap auf ben bin bint d da dal das de degli dei del della den der des di dos du el ibn l la las \
    le los ten ter van von y zu zur";
const ABBREVIATIONS: &str = "\
    bros capt co col corp dr fr ft gen gov inc jr lt ltd mr mrs ms mt prof rev sen sgt sr st ste v vol \
    vs";
const HONORIFICS: &str = "\
    admiral archduchess archduke baron bishop brigadier captain cardinal chancellor colonel commander \
    count countess dame doctor duchess duke emperor empress general governor judge king lady lieutenant \
    lord major marshal mayor minister pope president prime prince princess professor queen reverend \
    saint senator sheikh sir sultan";
const CALENDAR: &str = "\
    january february march april may june july august september october november december monday tuesday \
    wednesday thursday friday saturday sunday";

/// The words with which documents name their own parts, and then those of reference pages and their tables.
const SIGNPOSTS: &str = "\
    abstract acknowledgements acknowledgments appendix article background caution chapter clause conclusion \
    conclusions contents description details example examples fig figure important index introduction note notes \
    overview page paragraph part reference references related remarks section see step summary synopsis table tip \
    todo usage warning \
    argument arguments author authors bugs column columns compatibility default diagnostics errors history name \
    option options output outputs parameter parameters result results return returns syntax type value";

static CLASSES: LazyLock<HashMap<&str, Class>> = LazyLock::new(|| {
    [
        (FUNCTION, Class::Function),
        (PARTICLES, Class::Particle),
        (ABBREVIATIONS, Class::Abbreviation),
        (HONORIFICS, Class::Honorific),
        (CALENDAR, Class::Calendar),
    ]
    .into_iter()
    .flat_map(|(words, class)| words.split_whitespace().map(move |word| (word, class)))
    .collect()
});

/// The class of a folded word.
pub(crate) fn class(word: &str) -> Class {
    CLASSES.get(word).copied().unwrap_or(Class::Open)
}

/// Whether a folded word names a part of a document, and so nothing in the world.
pub(crate) fn is_signpost(word: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| SIGNPOSTS.split_whitespace().collect());
    WORDS.contains(word)
}
