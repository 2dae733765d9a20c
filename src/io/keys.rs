//! What an error says about an archive's keys.

use ufunctor_kernels::error::listed;

use super::message::clipped;

const MOST_LISTED: usize = 8;
const MOST_SUGGESTED: usize = 5;

/// The keys of a small archive, or the count and the first few of a large one.
pub(super) fn summary<'a>(keys: impl Iterator<Item = &'a str>) -> String {
    let mut count = 0;
    let first = least(keys.inspect(|_| count += 1), MOST_LISTED);
    let names = listed(first.into_iter().map(clipped));
    match count {
        0 => "it holds no arrays".to_owned(),
        1..=MOST_LISTED => format!("its keys are {names}"),
        _ => format!("its {count} keys begin with {names}"),
    }
}

/// A question that offers the keys nearest to `wanted`, if any are near.
pub(super) fn suggestions<'a>(wanted: &str, keys: impl Iterator<Item = &'a str>) -> Option<String> {
    // A distance costs the product of the lengths. This many steps take about a second.
    let mut steps_left: usize = 500_000_000;
    let wanted = wanted.to_lowercase();
    let allowed = wanted.len().div_ceil(3);
    let near = keys.filter_map(|key| {
        steps_left = steps_left.checked_sub(key.len().saturating_mul(wanted.len() + 16))?;
        let lowercase = key.to_lowercase();
        let gap = lowercase.len().abs_diff(wanted.len());
        // Leaving out a prefix such as `model.`, or a part in the middle, or adding a prefix, counts as one slip.
        let is_part = wanted.len().min(key.len()) > 2
            && (lowercase.contains(&wanted)
                || wanted.ends_with(&lowercase)
                || has_parts(&lowercase, &wanted));
        let distance = match is_part {
            true => gap.min(1),
            false if gap <= allowed => strsim::osa_distance(&wanted, &lowercase),
            false => return None,
        };
        (distance <= allowed && distance < wanted.len()).then_some((distance, gap, key))
    });
    let nearest = least(near, MOST_SUGGESTED);
    let &(best, ..) = nearest.first()?;
    let rivals = nearest.iter().filter(|(distance, ..)| *distance <= best + 1);
    let quoted: Vec<_> = rivals.map(|(.., key)| format!("`{}`", clipped(key))).collect();
    Some(format!("did you mean {}?", quoted.join(" or ")))
}

/// Whether the dotted parts of `wanted` are among those of `key`, in order.
fn has_parts(key: &str, wanted: &str) -> bool {
    let mut parts = key.split('.');
    wanted.split('.').all(|part| parts.any(|own| own == part))
}

/// The least `count` items in order, without holding the others.
fn least<T: Ord>(items: impl Iterator<Item = T>, count: usize) -> Vec<T> {
    let mut least = std::collections::BinaryHeap::new();
    for item in items {
        least.push(item);
        if least.len() > count {
            least.pop();
        }
    }
    least.into_sorted_vec()
}
