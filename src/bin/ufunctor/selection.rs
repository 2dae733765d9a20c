//! Which entries `map` computes on, copies or leaves out.

use clap::Args;
use regex::Regex;
use ufunctor::DType;
use ufunctor::io::{Entry, Reader};

use crate::failure::Failure;
use crate::{output, source};

#[derive(Args)]
pub struct Selection {
    /// Take the entries whose names have a match of this regular expression, of any type
    #[arg(long, value_name = "REGEX", value_parser = Regex::new)]
    only: Option<Regex>,

    /// Copy the entries whose names have a match, in place of taking them
    #[arg(long, value_name = "REGEX", value_parser = Regex::new)]
    except: Option<Regex>,

    /// Leave the entries whose names have a match out of the output
    #[arg(long, value_name = "REGEX", value_parser = Regex::new)]
    drop: Option<Regex>,
}

impl Selection {
    /// The entries that are not dropped, each with whether the formula takes it.
    pub fn choose(&self, reader: &mut Reader) -> Result<Vec<(Entry, bool)>, Failure> {
        let mut entries = reader.entries()?;
        for pattern in self.except.iter().chain(&self.drop) {
            if !entries.iter().any(|entry| pattern.is_match(entry.name())) {
                return Err(unmatched(pattern, &entries));
            }
        }
        if let Some(pattern) = &self.drop {
            entries.retain(|entry| !pattern.is_match(entry.name()));
            if entries.is_empty() {
                return Err(Failure::Error(format!("the pattern `{pattern}` drops every entry")));
            }
        }
        source::check_can_compute(reader, &entries)?;
        match &self.only {
            _ if entries.iter().any(|entry| self.picks(entry)) => {}
            None => output::warn(
                "no entry is floating-point, so all are copied; `--only .` takes every entry",
            ),
            Some(pattern) => return Err(unmatched(pattern, &entries)),
        }
        let with_choice = |entry: Entry| {
            let is_spared = self.except.as_ref().is_some_and(|of| of.is_match(entry.name()));
            let is_taken = self.picks(&entry) && !is_spared;
            (entry, is_taken)
        };
        Ok(entries.into_iter().map(with_choice).collect())
    }

    fn picks(&self, entry: &Entry) -> bool {
        match &self.only {
            Some(pattern) => entry.dtype().is_some() && pattern.is_match(entry.name()),
            None => entry.dtype().is_some_and(DType::is_float),
        }
    }
}

/// The error for a pattern that gives no entry to work on.
fn unmatched(pattern: &Regex, entries: &[Entry]) -> Failure {
    let cause = match (entries.iter().find(|entry| pattern.is_match(entry.name())), entries.first())
    {
        (Some(entry), _) => {
            format!("only entries of a type that ufunctor lacks, such as {}", entry.type_name())
        }
        (_, Some(entry)) => format!("no entry; the names are like `{:.200}`", entry.name()),
        _ => "no entry, since the file has none".into(),
    };
    Failure::Error(format!("the pattern `{pattern}` matches {cause}"))
}
