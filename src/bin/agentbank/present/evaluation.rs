//! An evaluation as text, tidy CSV or one self-contained page. All three show the same panels.

use agentbank::domain::{Evaluation, Figure, Scores};
use maud::{Markup, html};

use super::page::page;
use super::{counted, csv_line};

const CAUTION: &str = "These figures are exact, with no privacy noise: they are for stewards, not for \
    publication. Intervals are 95%.";
const BAR: usize = 24;

/// One measure, for each predictor that has it.
struct Panel {
    /// Its name in CSV.
    measure: String,
    title: String,
    rows: Vec<Row>,
}

struct Row {
    label: String,
    figure: Figure,
    is_baseline: bool,
    remark: String,
}

pub fn text(evaluation: &Evaluation) -> String {
    let mut text = summary(evaluation).join("\n");
    for panel in panels(evaluation) {
        text += &format!("\n\n{}", panel.title);
        let width = panel
            .rows
            .iter()
            .map(|row| row.label.chars().count())
            .max()
            .unwrap_or(0);
        for row in &panel.rows {
            let Figure {
                value,
                low,
                high,
                n,
                ..
            } = row.figure;
            let [zero, end] =
                [0.0, value].map(|at| (panel.position(at) * BAR as f64).round() as usize);
            let bar = " ".repeat(zero.min(end)) + &"█".repeat(zero.abs_diff(end));
            let line = format!(
                "\n  {:width$}  {bar:BAR$} {value:>6.3}  ({low:.3} to {high:.3}, n = {n})  {}",
                row.label, row.remark
            );
            text += line.trim_end();
        }
    }
    format!("{text}\n\n{CAUTION}")
}

pub fn csv(evaluation: &Evaluation) -> String {
    let mut lines = csv_line(["measure", "predictor", "value", "low", "high", "n"]);
    for panel in panels(evaluation) {
        for Row { label, figure, .. } in panel.rows {
            let numbers =
                [figure.value, figure.low, figure.high, figure.n as f64].map(|it| it.to_string());
            lines += &csv_line([panel.measure.clone(), label].into_iter().chain(numbers));
        }
    }
    lines
}

pub fn html(evaluation: &Evaluation) -> String {
    page(
        "How well the agents predict their participants",
        &body(evaluation),
    )
}

/// The web app shows this too, where no `style` attribute applies.
pub fn body(evaluation: &Evaluation) -> Markup {
    html! {
        @for line in summary(evaluation) { p { (line) } }
        p.warning { (CAUTION) }
        @for panel in panels(evaluation) { (chart(&panel)) }
    }
}

fn chart(panel: &Panel) -> Markup {
    let x = |value: f64| (2.0 + 296.0 * panel.position(value)).round();
    html! {
        h2 { (panel.title) }
        table {
            thead { tr { th { "Predictor" } th { "Chart" } th { "Value" } th { "Interval" } th { "n" } } }
            tbody {
                @for Row { label, figure, is_baseline, remark } in &panel.rows {
                    tr {
                        th scope="row" { (label) @if !remark.is_empty() { br; small { (remark) } } }
                        td {
                            svg width="300" height="18" stroke="#1c2430" aria-hidden="true" {
                                rect fill=(if *is_baseline { "#aab2bd" } else { "#3572a8" })
                                    x=(x(figure.value.min(0.0))) y="2" height="14" stroke="none" width=((x(figure.value) - x(0.0)).abs()) {}
                                line x1=(x(figure.low)) x2=(x(figure.high)) y1="9" y2="9" stroke-width="2" {}
                                line x1=(x(0.0)) x2=(x(0.0)) y1="0" y2="18" {}
                            }
                        }
                        td { (format!("{:.3}", figure.value)) }
                        td { (format!("{:.3} to {:.3}", figure.low, figure.high)) }
                        td { (figure.n) }
                    }
                }
            }
        }
    }
}

impl Panel {
    /// From 0 to 1, along an axis that holds 0, 1 and every interval.
    fn position(&self, value: f64) -> f64 {
        let least = self
            .rows
            .iter()
            .map(|row| row.figure.low)
            .fold(0.0, f64::min);
        let most = self
            .rows
            .iter()
            .map(|row| row.figure.high)
            .fold(1.0, f64::max);
        (value - least) / (most - least)
    }
}

impl Row {
    fn new(label: impl ToString, figure: Option<Figure>, is_baseline: bool) -> Option<Self> {
        Some(Self {
            label: label.to_string(),
            figure: figure?,
            is_baseline,
            remark: String::new(),
        })
    }
}

fn summary(evaluation: &Evaluation) -> Vec<String> {
    let Evaluation {
        model, items, wave, ..
    } = evaluation;
    let names: Vec<&str> = items.iter().map(|item| item.as_str()).collect();
    let mut lines = vec![
        format!(
            "The model {model}, on {} of wave {wave}: {}.",
            counted(items.len(), "held-out item"),
            names.join(", ")
        ),
        match (&evaluation.retest_wave, evaluation.retest_agreement) {
            (Some(retest), Some(_)) => format!("The retest is wave {retest}."),
            _ => "No later wave repeats these items, so accuracy cannot be normalised.".to_owned(),
        },
    ];
    for it in &evaluation.kinds {
        let (kind, people, everyone) = (it.kind, it.scores.people, evaluation.chance.people);
        if people < everyone {
            lines.push(format!("Only {people} of the {everyone} people have {kind} agents, so compare that kind with care."));
        }
        if it.unanswered > 0 {
            lines.push(format!(
                "The {kind} agents left {} unanswered, which count as wrong.",
                counted(it.unanswered, "question")
            ));
        }
        if it.too_long > 0 {
            lines.push(format!(
                "Of the {kind} agents, {} did not fit the model and used retrieval.",
                it.too_long
            ));
        }
        if let Some(r) = it.effect_correlation {
            lines.push(format!(
                "The {kind} agents' effect sizes correlate with people's at r = {r:.2}."
            ));
        }
    }
    lines
}

fn panels(evaluation: &Evaluation) -> Vec<Panel> {
    let kinds = evaluation.kinds.iter();
    let mut predictors: Vec<(&str, &Scores, bool)> = kinds
        .clone()
        .map(|it| (it.kind.as_str(), &it.scores, false))
        .collect();
    predictors.extend([
        ("commonest answer", &evaluation.commonest, true),
        ("chance", &evaluation.chance, true),
    ]);
    let rows = |figure: fn(&Scores) -> Option<Figure>| -> Vec<Row> {
        let row = |&(label, scores, is_baseline)| Row::new(label, figure(scores), is_baseline);
        predictors.iter().filter_map(row).collect()
    };
    let panel = |measure: &str, title: &str, rows| Panel {
        measure: measure.to_owned(),
        title: title.to_owned(),
        rows,
    };
    let mut accuracy = rows(|it| it.accuracy);
    accuracy.extend(Row::new("own retest", evaluation.retest_agreement, true));
    let margins = kinds
        .clone()
        .filter_map(|it| Row::new(it.kind, it.over_commonest, false));
    let mut panels = vec![
        panel("accuracy", "Accuracy", accuracy),
        panel(
            "over_commonest",
            "Accuracy less that of the commonest answer",
            margins.collect(),
        ),
        panel(
            "normalised_accuracy",
            "Normalised accuracy (1 is as good as a person's own retest)",
            rows(|it| it.normalised_accuracy),
        ),
        panel(
            "mean_absolute_error",
            "Mean absolute error, as a share of the scale (lower is better)",
            rows(|it| it.mean_absolute_error),
        ),
        panel(
            "person_correlation",
            "Correlation within each person, across items",
            rows(|it| it.person_correlation),
        ),
        panel(
            "item_correlation",
            "Correlation within each item, across people",
            rows(|it| it.item_correlation),
        ),
    ];
    for attribute in evaluation.chance.parity.iter().map(|it| &it.attribute) {
        let row = |&(label, scores, is_baseline): &(&str, &Scores, bool)| {
            let parity = scores.parity.iter().find(|it| it.attribute == *attribute)?;
            Some(Row {
                remark: format!("{} less {}", parity.best, parity.worst),
                ..Row::new(label, Some(parity.difference), is_baseline)?
            })
        };
        let title = format!("Parity difference by {attribute} (lower is better)");
        panels.push(panel(
            &format!("parity:{attribute}"),
            &title,
            predictors.iter().filter_map(row).collect(),
        ));
    }
    // The kind with the most people gives the best estimate of their own effect.
    let largest = kinds.clone().max_by_key(|it| it.scores.people);
    for (place, effect) in largest.iter().flat_map(|it| &it.effects).enumerate() {
        let agents = kinds
            .clone()
            .filter_map(|it| Row::new(it.kind, it.effects.get(place)?.agents, false));
        let (treatment, control) = (&effect.treatment, &effect.control);
        panels.push(panel(
            &format!("effect:{treatment}:{control}"),
            &format!("Cohen's d of {treatment} against {control}"),
            agents
                .chain(Row::new("people", effect.people, true))
                .collect(),
        ));
    }
    panels.retain(|panel| !panel.rows.is_empty());
    panels
}
