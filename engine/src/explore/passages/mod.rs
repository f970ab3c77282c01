//! Grows a set of passages that answers a question together.
//!
//! A passage is worth what it adds to the set: the question's terms that it matches better than any passage so far,
//! being near it in meaning, being named by it, and a link from a passage already chosen. Choosing the first alone goes wrong often,
//! so several are tried, each with its best second. The best pair then grows one passage at a time.

mod candidates;
mod matches;

use clewdb_storage::NodeKind;
use foldhash::{HashMap, HashSet};

use self::candidates::{Candidate, Candidates, Link};
use super::{Pick, Question};
use crate::Result;
use crate::embed::Query;
use crate::operators::{Filter, Scope};

/// What each pick counts for, against the one before.
const DECAY: f32 = 0.7;
/// What a name still counts for once the set holds a passage about it.
const NAMED_AGAIN: f32 = 0.5;
/// How many seconds are noted for each first passage.
const SECONDS: usize = 8;
/// A second passage worth less than this is filler, and makes no pair.
const LEAST_SECOND: f32 = 0.25;

/// The passages chosen so far.
#[derive(Clone)]
struct Chain {
    picks: Vec<Pick>,
    places: Vec<usize>,
    /// By term, the best score in the set.
    terms: Vec<f32>,
    /// By word of the question, the best naming in the set.
    named: Vec<f32>,
    /// By candidate, the strongest link from the set.
    links: HashMap<usize, Link>,
}

struct Search<'a> {
    scope: Scope<'a>,
    question: &'a Question<'a>,
    candidates: Candidates<'a>,
    /// By candidate, a bonus for being part of a pair that nearly won: the best pair may be the wrong one.
    rivals: HashMap<usize, f32>,
}

/// The best `count` chunks that pass `filter`. A larger count only adds to the end.
pub(super) fn explore(
    scope: Scope<'_>,
    question: &Question<'_>,
    query: Option<&Query<'_>>,
    chunk: NodeKind,
    filter: Option<&Filter>,
    count: usize,
) -> Result<Vec<Pick>> {
    let candidates = Candidates::new(scope, question, query, chunk, filter)?;
    let mut search = Search { scope, question, candidates, rivals: HashMap::default() };
    let mut chain = search.best_pair()?;
    while chain.picks.len() < count.min(scope.settings.explore_depth) {
        search.follow_last(&mut chain)?;
        let Some(&(place, worth)) = search.best(&chain, 1)?.first() else { break };
        search.add(&mut chain, place, worth);
    }
    // Past that depth no more links are followed: first come the other candidates, then any other match.
    let depth = chain.picks.len();
    for (place, worth) in search.best(&chain, count.saturating_sub(depth))? {
        search.add(&mut chain, place, worth);
    }
    let (Candidates { matches, best, .. }, mut picks) = (&search.candidates, chain.picks);
    if picks.len() < count {
        let mut taken: HashSet<_> = picks.iter().map(|pick| pick.node).collect();
        let rest =
            [matches.best(scope.view, filter, count)?, matches.nearest(scope.view, filter, count)?].concat();
        let own = |node| Pick::new(node, scope.settings.explore_own as f32 * matches.total(node) / best);
        picks.extend(rest.iter().filter(|hit| taken.insert(hit.node)).map(|hit| own(hit.node)));
    }
    picks.truncate(count);
    // Scaled by how much of the question the best match explains, scores compare with those of typed nodes.
    let explained = (best / (0..question.terms.len()).map(|term| matches.idf(term)).sum::<f32>()).min(1.0);
    let (first, mut ceiling) = (picks.first().map_or(1.0, |pick| pick.score), f32::MAX);
    for (step, pick) in picks.iter_mut().enumerate() {
        ceiling = ceiling.min(explained * pick.score * DECAY.powi(step.min(depth) as i32));
        (pick.worth, pick.score) = (pick.score / first, ceiling);
    }
    Ok(picks)
}

impl Search<'_> {
    fn best_pair(&mut self) -> Result<Chain> {
        let (terms, named) = (vec![0.0; self.question.terms.len()], vec![0.0; self.question.words.len()]);
        let empty = Chain { picks: Vec::new(), places: Vec::new(), terms, named, links: HashMap::default() };
        let (mut best, mut best_sum) = (empty.clone(), 0.0);
        let mut sums: HashMap<usize, f32> = HashMap::default();
        for (first, worth) in self.best(&empty, self.scope.settings.explore_beam)? {
            let mut chain = empty.clone();
            self.add(&mut chain, first, worth);
            self.follow_last(&mut chain)?;
            let seconds = self.best(&chain, SECONDS)?;
            for &(second, added) in seconds.iter().filter(|(_, added)| *added > LEAST_SECOND) {
                for place in [first, second] {
                    let sum = sums.entry(place).or_default();
                    *sum = sum.max(worth + DECAY * added);
                }
            }
            let sum = worth + DECAY * seconds.first().map_or(0.0, |(_, added)| *added);
            if sum > best_sum {
                if let Some(&(second, added)) = seconds.first() {
                    self.add(&mut chain, second, added);
                }
                (best, best_sum) = (chain, sum);
            }
        }
        let weight = self.scope.settings.explore_rival as f32;
        self.rivals =
            sums.into_iter().map(|(place, sum)| (place, weight * (sum / best_sum).powi(4))).collect();
        Ok(best)
    }

    /// The `count` candidates that would add most to `chain`, in order, and what each would add.
    fn best(&mut self, chain: &Chain, count: usize) -> Result<Vec<(usize, f32)>> {
        self.scope.job.check()?;
        let settings = self.scope.settings;
        let [cover, own, synergy] =
            [settings.explore_cover, settings.explore_own, settings.explore_synergy].map(|w| w as f32);
        let [dense, resonance] = [settings.explore_dense, settings.explore_resonance].map(|w| w as f32);
        // Where no word matches, nearness alone tells the first passage, and must not be outbid by a link to it.
        let (dense, resonance) =
            if self.candidates.matches.is_empty() { (dense + cover, 0.0) } else { (dense, resonance) };
        let mut best: Vec<(usize, f32)> = Vec::new();
        for place in (0..self.candidates.all.len()).filter(|place| count > 0 && !chain.places.contains(place))
        {
            let candidate = &self.candidates.all[place];
            let link = chain.links.get(&place).map_or(0.0, |link| link.strength);
            let fixed = own * candidate.total
                + (dense + link * resonance) * candidate.near
                + naming(candidate, chain)
                + self.rivals.get(&place).unwrap_or(&0.0);
            let worth = |gain: f32| cover * gain + fixed + link * (1.0 + synergy * gain);
            // A passage cannot add more than its own score, which spares most of them the look at each term.
            let least = best.get(count - 1).map_or(f32::MIN_POSITIVE, |(_, least)| *least);
            if worth(candidate.total) * 1.0001 < least {
                continue;
            }
            let gains =
                self.candidates.scores(place).iter().zip(&chain.terms).map(|(own, had)| (own - had).max(0.0));
            let worth = worth(gains.sum());
            if worth >= least {
                let id = |place: usize| {
                    self.scope.view.head(self.candidates.all[place].node).map(|head| head.id).ok()
                };
                let at = best
                    .partition_point(|&(other, its)| its > worth || (its == worth && id(other) < id(place)));
                best.insert(at, (place, worth));
                best.truncate(count);
            }
        }
        Ok(best)
    }

    fn add(&mut self, chain: &mut Chain, place: usize, worth: f32) {
        let mut pick = Pick::new(self.candidates.all[place].node, worth);
        for (term, (&own, had)) in self.candidates.scores(place).iter().zip(&mut chain.terms).enumerate() {
            pick.words.extend((own > 0.0 && *had == 0.0).then(|| self.question.spelling(term)));
            *had = had.max(own);
        }
        let names = &self.candidates.all[place].names;
        for name in names {
            chain.named[name.run.clone()].iter_mut().for_each(|had| *had = had.max(name.worth));
        }
        let name = names.iter().filter(|name| name.about).max_by(|a, b| a.worth.total_cmp(&b.worth));
        pick.named = name.map(|name| self.question.words.written(name.run.clone()).to_owned());
        pick.via.extend(chain.links.get(&place).iter().flat_map(|link| link.edges));
        pick.via.dedup();
        chain.picks.push(pick);
        chain.places.push(place);
    }

    fn follow_last(&mut self, chain: &mut Chain) -> Result<()> {
        let Some(&place) = chain.places.last() else { return Ok(()) };
        // A question that names a passage mostly asks about something that this passage leads to.
        let settings = self.scope.settings;
        let named = self.candidates.all[place].names.iter().map(|name| name.worth).fold(0.0, f32::max);
        let boost = 1.0 + settings.explore_onward as f32 * named;
        for link in self.candidates.links(place)?.iter() {
            let link = Link { strength: link.strength * boost, ..*link };
            let known = chain.links.entry(link.to).or_insert(link);
            if link.strength > known.strength {
                *known = link;
            }
        }
        Ok(())
    }
}

/// What the question's naming of a candidate adds to the names that `chain` has found.
fn naming(candidate: &Candidate, chain: &Chain) -> f32 {
    let adds = candidate.names.iter().map(|name| {
        let had = chain.named[name.run.clone()].iter().sum::<f32>() / name.run.len() as f32;
        (name.worth - had).max(0.0) + NAMED_AGAIN * name.worth
    });
    adds.fold(0.0, f32::max)
}
