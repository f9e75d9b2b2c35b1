//! One point's results beside those of the point that its differences are from.

use std::ops::RangeInclusive;

use asgsim_scenario::MetricKey;
use asgsim_study::{About, Point};

use super::Quantity;
use crate::line::{Line, NAME, plain, styled};

pub struct SideBySide<'a> {
    /// Each point is under its name.
    pub old: Option<(String, &'a Point)>,
    pub new: (String, &'a Point),
    pub quantities: Vec<Quantity<'a>>,
}

impl<'a> SideBySide<'a> {
    /// It shows the `chosen` metrics or, if none is chosen, the usual ones.
    pub fn new(
        about: &'a About,
        old: Option<(String, &'a Point)>,
        new: (String, &'a Point),
        chosen: &'a [MetricKey],
    ) -> Self {
        let points: Vec<_> = old.iter().chain([&new]).map(|(_, point)| *point).collect();
        Self { quantities: Quantity::shown(about, &points, chosen), old, new }
    }

    /// A heading, and a row for each quantity: its means, and its change with that change's interval.
    pub fn rows(&self) -> Vec<Vec<Line>> {
        let (sides, new) = (|| self.old.iter().chain([&self.new]), self.new.1);
        let names = sides().map(|(name, _)| name.as_str()).chain(self.old.iter().map(|_| "change"));
        let heading = [Line::default()].into_iter().chain(names.map(|name| styled(NAME, name))).collect();
        let row = |quantity: &Quantity<'_>| {
            let rest =
                if self.old.is_some() { quantity.difference(new) } else { [Line::default(), quantity.interval(new)] };
            [plain(quantity.name())].into_iter().chain(sides().map(|(_, it)| quantity.judged(it))).chain(rest).collect()
        };
        [heading].into_iter().chain(self.quantities.iter().map(row)).collect()
    }

    /// The columns of its rows that hold one figure each.
    pub fn figures(&self) -> RangeInclusive<usize> {
        1..=2 + usize::from(self.old.is_some())
    }
}
