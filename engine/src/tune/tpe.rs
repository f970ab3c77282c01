//! The samplers: a multivariate tree-structured Parzen estimator, and random search.
//!
//! The trials are split into the few best and the rest, and each set becomes a mixture with one component a trial.
//! Of some candidates drawn from the good mixture, the one that is likeliest there against the other is tried next.
//!
//! Where the first trial is known to be sound, as TUNE's starting settings are, most of the space is far worse. The
//! first trials, and every second one after them, then change a single value of the best trial.
//!
//! A proposal is a function of the seed, its number and the earlier trials. There is no state to save, so a study
//! that is resumed, or asked from another process, goes on exactly as it would have.

use std::f64::consts::{SQRT_2, TAU};

use fastrand::Rng;
use libm::{cos, erf, exp, log};

use super::space::{Domain, Scale};

/// How many scores it takes before they are modelled.
const FIRST_TRIALS: usize = 10;
const CANDIDATES: usize = 24;
/// The best tenth of the trials count as good, up to [`MAX_GOOD`].
const GOOD_SHARE: usize = 10;
const MAX_GOOD: usize = 25;
/// This many of the latest trials of a set have their full weight, and older ones less.
const RECENT: usize = 25;

/// The bells of the good trials are at most this wide, divided by the root of the number of all trials. They may
/// also be narrower than those of the rest, by [`GOOD_NARROWING`]. With 50 trials, wider ones never close in on a peak.
const GOOD_WIDTH: f64 = 0.6;
const GOOD_NARROWING: f64 = 0.3;

/// A coordinate for each dimension.
pub(super) type Point = Vec<f64>;

/// An earlier trial. One without a score is running or has failed, and counts as bad.
pub(super) struct Seen {
    pub point: Point,
    pub score: Option<f64>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    Random,
    Tpe,
    /// TPE in turn with small steps from the best trial.
    TpeFromStart,
}

/// The point for trial `number`. It repeats one that was `seen` only if it draws no other.
pub(super) fn propose(domains: &[&Domain], seen: &[Seen], method: Method, seed: u64, number: usize) -> Point {
    let random =
        &mut Rng::with_seed(xxhash_rust::xxh3::xxh3_64_with_seed(&(number as u64).to_le_bytes(), seed));
    let is_new = |point: &Point| seen.iter().all(|one| one.point != *point);
    let mut ranked: Vec<_> = seen.iter().enumerate().filter_map(|(at, one)| Some((at, one.score?))).collect();
    ranked.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    if method == Method::TpeFromStart
        && (ranked.len() < FIRST_TRIALS || number.is_multiple_of(2))
        && let Some(&(best, _)) = ranked.first()
        && let Some(point) = steps(domains, seen, &seen[best].point, random).find(is_new)
    {
        return point;
    }
    if method != Method::Random && ranked.len() >= FIRST_TRIALS {
        ranked.truncate(ranked.len().div_ceil(GOOD_SHARE).min(MAX_GOOD));
        let [good, bad] = [true, false].map(|wanted| {
            let members = (0..seen.len()).filter(|&at| ranked.iter().any(|&(best, _)| best == at) == wanted);
            let points = Vec::from_iter(members.map(|at| &seen[at].point));
            let least = 1.0 / (points.len() + 2).min(100) as f64;
            let widths = if wanted {
                [least * GOOD_NARROWING, GOOD_WIDTH / (seen.len() as f64).sqrt()]
            } else {
                [least, 1.0]
            };
            Mixture::new(domains, &points, widths)
        });
        let candidates = (0..CANDIDATES).map(|_| good.draw(random)).filter(is_new);
        let rated = candidates.map(|point| (good.log_density(&point) - bad.log_density(&point), point));
        if let Some((_, point)) = rated.max_by(|(a, _), (b, _)| a.total_cmp(b)) {
            return point;
        }
    }
    let mut draw = || -> Point { domains.iter().map(|domain| uniform(domain, random)).collect() };
    (0..CANDIDATES).map(|_| draw()).find(is_new).unwrap_or_else(draw)
}

/// Points that differ from `best` in one dimension, first in those where the fewest trials do.
fn steps(domains: &[&Domain], seen: &[Seen], best: &Point, random: &mut Rng) -> impl Iterator<Item = Point> {
    let mut axes = Vec::from_iter(0..domains.len());
    axes.sort_by_cached_key(|&axis| seen.iter().filter(|one| one.point[axis] != best[axis]).count());
    axes.into_iter().flat_map(|axis| [axis; CANDIDATES]).map(move |axis| {
        let mut point = best.clone();
        point[axis] = uniform(domains[axis], random);
        point
    })
}

fn uniform(domain: &Domain, random: &mut Rng) -> f64 {
    match domain {
        Domain::Numbers(scale) => scale.place(scale.number(random.f64())),
        Domain::Choices(choices) => random.u64(..choices.len() as u64) as f64,
    }
}

/// Weighted components, each with a kernel for every dimension. The last is the prior, which spans the space.
struct Mixture(Vec<(f64, Vec<Kernel>)>);

enum Kernel {
    /// A normal distribution, cut to the scale.
    Bell { scale: Scale, centre: f64, width: f64 },
    /// The weight of each choice.
    Odds(Vec<f64>),
}

impl Mixture {
    fn new(domains: &[&Domain], points: &[&Point], [least, most]: [f64; 2]) -> Self {
        let count = points.len();
        let old = points.len().saturating_sub(RECENT);
        let weight = |at: usize| if at < old { (at + 1) as f64 / old as f64 } else { 1.0 };
        let mut components: Vec<_> = (0..=count).map(|at| (weight(at), Vec::new())).collect();
        for (axis, domain) in domains.iter().enumerate() {
            let places: Vec<_> = points.iter().map(|point| point[axis]).collect();
            for (at, (_, kernels)) in components.iter_mut().enumerate() {
                kernels.push(match domain {
                    Domain::Numbers(scale) if at == count => {
                        Kernel::Bell { scale: *scale, centre: 0.5, width: 1.0 }
                    }
                    Domain::Numbers(scale) => Kernel::Bell {
                        scale: *scale,
                        centre: places[at],
                        width: gap(&places, at).max(least).min(most),
                    },
                    Domain::Choices(choices) => {
                        let odds = |choice| {
                            1.0 / (count + 1) as f64 + f64::from(places.get(at) == Some(&(choice as f64)))
                        };
                        Kernel::Odds((0..choices.len()).map(odds).collect())
                    }
                });
            }
        }
        Self(components)
    }

    fn draw(&self, random: &mut Rng) -> Point {
        let (_, kernels) = &self.0[pick(self.0.iter().map(|(weight, _)| *weight), random)];
        kernels.iter().map(|kernel| kernel.draw(random)).collect()
    }

    /// Up to a constant.
    fn log_density(&self, point: &Point) -> f64 {
        let of_component = |(weight, kernels): &(f64, Vec<Kernel>)| {
            log(*weight)
                + kernels.iter().zip(point).map(|(kernel, &place)| log(kernel.density(place))).sum::<f64>()
        };
        let logs: Vec<_> = self.0.iter().map(of_component).collect();
        let largest = logs.iter().copied().fold(f64::MIN, f64::max);
        largest + log(logs.iter().map(|one| exp(one - largest)).sum())
    }
}

/// The larger gap from `places[at]` to a neighbour.
fn gap(places: &[f64], at: usize) -> f64 {
    let others =
        places.iter().enumerate().filter(|&(other, _)| other != at).map(|(_, place)| place - places[at]);
    let nearest = |side: f64| others.clone().map(|gap| gap * side).filter(|&gap| gap >= 0.0).reduce(f64::min);
    let gap = [nearest(1.0), nearest(-1.0)].into_iter().flatten().reduce(f64::max);
    gap.unwrap_or(1.0)
}

/// An index, in proportion to its weight.
fn pick(weights: impl Iterator<Item = f64> + Clone, random: &mut Rng) -> usize {
    let mut left = random.f64() * weights.clone().sum::<f64>();
    let passed = weights.clone().position(|weight| {
        left -= weight;
        left < 0.0
    });
    passed.unwrap_or(weights.count() - 1)
}

impl Kernel {
    fn draw(&self, random: &mut Rng) -> f64 {
        match *self {
            Self::Odds(ref odds) => pick(odds.iter().copied(), random) as f64,
            // No bell is wider than the scale, so at least a third of the draws lie on it.
            Self::Bell { scale, centre, width } => loop {
                let place =
                    centre + width * (-2.0 * log(1.0 - random.f64())).sqrt() * cos(TAU * random.f64());
                if (0.0..=1.0).contains(&place) {
                    return scale.place(scale.number(place));
                }
            },
        }
    }

    fn density(&self, place: f64) -> f64 {
        match *self {
            Self::Odds(ref odds) => odds[place as usize] / odds.iter().sum::<f64>(),
            Self::Bell { centre, width, .. } => {
                let below = |end: f64| erf((end - centre) / (width * SQRT_2)) / 2.0;
                let height = exp(-((place - centre) / width).powi(2) / 2.0) / (width * TAU.sqrt());
                height / (below(1.0) - below(0.0))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Space, Value};

    /// The values that 50 trials try, with their scores.
    fn search(
        space: &Space,
        method: Method,
        seed: u64,
        score: fn(&[Value]) -> f64,
    ) -> Vec<(Vec<Value>, f64)> {
        let domains = Vec::from_iter(space.0.iter().map(|one| &one.domain));
        let mut seen = Vec::new();
        let trial = |number| {
            let point = propose(&domains, &seen, method, seed, number);
            let values: Vec<_> =
                domains.iter().zip(&point).map(|(domain, &place)| domain.value(place)).collect();
            let score = score(&values);
            seen.push(Seen { point, score: Some(score) });
            (values, score)
        };
        (0..50).map(trial).collect()
    }

    #[test]
    fn it_comes_much_nearer_to_a_peak_than_random_search() {
        let space =
            Space::new().log_float("rate", 1e-6..=1.0).int("depth", 1..=30).choice("kind", ["a", "b", "c"]);
        let score = |values: &[Value]| {
            let [rate, depth] = [0, 1].map(|at| values[at].as_f64().unwrap());
            -(rate.log10() + 4.0).powi(2) - (depth - 23.0).abs() / 5.0 - f64::from(values[2] != "b".into())
        };
        let shortfall = |method| -> f64 {
            let best =
                |seed| search(&space, method, seed, score).iter().map(|one| -one.1).fold(f64::MAX, f64::min);
            (0..20).map(best).sum()
        };
        let [random, tpe, from_start] = [Method::Random, Method::Tpe, Method::TpeFromStart].map(shortfall);
        assert!(tpe.max(from_start) < random / 2.0, "{random} {tpe} {from_start}");
    }

    #[test]
    fn from_a_start_it_changes_each_value_alone() {
        let space = Space::new().float("a", 0.0..=1.0).choice("on", [true, false]).float("b", 0.0..=1.0);
        let tried = search(&space, Method::TpeFromStart, 0, |_| 0.0);
        for axis in 0..3 {
            let changed = (0..3).filter(|&at| tried[axis + 1].0[at] != tried[0].0[at]);
            assert_eq!(Vec::from_iter(changed), [axis]);
        }
    }

    #[test]
    fn it_keeps_to_the_space_and_tries_everything_before_it_repeats() {
        let space = Space::new().log_int("size", 1..=3).choice("on", [true, false]);
        let tried = search(&space, Method::Tpe, 0, |_| 0.0);
        let mut first: Vec<_> =
            tried[..6].iter().map(|(values, _)| format!("{} {}", values[0], values[1])).collect();
        first.sort();
        assert_eq!(first, ["1 false", "1 true", "2 false", "2 true", "3 false", "3 true"]);
        assert!(tried.iter().all(|(values, _)| (1..=3).contains(&values[0].as_i64().unwrap())));
    }
}
