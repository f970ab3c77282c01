//! The two kinds of chart in a report, as SVG. Their colours suit a light page and a dark one.

use std::ops::Range;

use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::shortened;
use crate::{Code, Error, Result};

/// A caption and a drawing.
pub(crate) type Figure = (String, String);

type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// Grey for what is compared with, blue for what matters most, and orange for a starting point.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ink {
    Grey,
    Orange,
    Blue,
}

impl Ink {
    fn colour(self) -> RGBColor {
        match self {
            Self::Grey => RGBColor(140, 145, 153),
            Self::Orange => RGBColor(222, 125, 36),
            Self::Blue => RGBColor(48, 126, 220),
        }
    }
}

pub(crate) struct Axis<'a> {
    range: Range<f64>,
    /// The most that it has.
    ticks: usize,
    label: Box<dyn Fn(&f64) -> String + 'a>,
}

impl<'a> Axis<'a> {
    /// Spans `range` with a margin, so that no dot lies on the frame.
    pub fn new(range: Range<f64>, ticks: usize, label: impl Fn(f64) -> String + 'a) -> Self {
        let margin = ((range.end - range.start) * 0.04).max(0.005);
        Self { range: range.start - margin..range.end + margin, ticks, label: Box::new(move |at| label(*at)) }
    }

    pub fn of_scores(scores: impl Iterator<Item = f64> + Clone) -> Self {
        let range = scores.clone().reduce(f64::min).unwrap_or(0.0)..scores.reduce(f64::max).unwrap_or(1.0);
        Self::new(range, 7, |score| ((score * 1e3).round() / 1e3 + 0.0).to_string())
    }

    /// A name at each whole number.
    pub fn of_names(names: Vec<String>) -> Self {
        let range = -0.5..names.len() as f64 - 0.5;
        let ticks = names.len() + 1;
        let label = move |at: &f64| {
            let name = if (at - at.round()).abs() < 1e-6 { names.get(at.round() as usize) } else { None };
            name.map(|name| shortened(name, 26)).unwrap_or_default()
        };
        Self { range, ticks, label: Box::new(label) }
    }
}

fn draw(
    caption: &str,
    size: (u32, u32),
    left: u32,
    [x, y]: [Axis; 2],
    marks: impl FnOnce(&mut Chart) -> Drawn,
) -> Result<Figure> {
    let mut svg = String::new();
    let drawn: Drawn = (|| {
        let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        let mut chart = ChartBuilder::on(&area)
            .margin_top(8)
            .margin_right(18)
            .x_label_area_size(26)
            .y_label_area_size(left)
            .build_cartesian_2d(x.range, y.range)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(Ink::Grey.colour().mix(0.2))
            .axis_style(Ink::Grey.colour().mix(0.6))
            .label_style(("sans-serif", 15))
            .x_labels(x.ticks)
            .x_label_formatter(&x.label)
            .y_labels(y.ticks)
            .y_label_formatter(&y.label)
            .draw()?;
        marks(&mut chart)?;
        area.present()
    })();
    drawn.map_err(|error| Error::new(Code::Io, format!("cannot draw the chart {caption:?}: {error}")))?;
    Ok((caption.to_owned(), svg))
}

/// Dots, and a line through `line`.
pub(crate) fn dots(
    caption: &str,
    size: (u32, u32),
    axes: [Axis; 2],
    mut dots: Vec<(Ink, (f64, f64))>,
    line: Vec<(f64, f64)>,
) -> Result<Figure> {
    dots.sort_by_key(|(ink, _)| *ink);
    draw(caption, size, 52, axes, |chart| {
        chart.draw_series(LineSeries::new(line, Ink::Blue.colour().stroke_width(2)))?;
        let dot = |(ink, at): (Ink, _)| match ink {
            Ink::Grey => Circle::new(at, 3, ink.colour().mix(0.7).filled()),
            _ => Circle::new(at, 5, ink.colour().filled()),
        };
        chart.draw_series(dots.into_iter().map(dot)).map(drop)
    })
}

/// A row for each label, from the top: a mean with the two ends of its interval.
pub(crate) fn intervals(caption: &str, rows: &[(String, Ink, [f64; 3])]) -> Result<Figure> {
    let rows = Vec::from_iter(rows.iter().rev());
    let names = Axis::of_names(rows.iter().map(|(name, ..)| name.clone()).collect());
    let scores = Axis::of_scores(rows.iter().flat_map(|(.., ends)| *ends));
    draw(caption, (760, 40 + 28 * rows.len() as u32), 170, [scores, names], |chart| {
        let bars = rows.iter().enumerate().map(|(at, (_, ink, [low, mean, high]))| {
            ErrorBar::new_horizontal(at as f64, *low, *mean, *high, ink.colour().filled().stroke_width(2), 10)
        });
        chart.draw_series(bars).map(drop)
    })
}
