//! Fuel must not depend on the tier: a whole run uses the same amount, and with less it stops at the same place.

use anyhow::Result;

use super::modes::{Mode, Runner};
use crate::process::Finished;

/// No generated program needs this much.
const PLENTY: u64 = 1 << 40;
/// What the prelude prints for an overflow of the stack.
const OVERFLOW: &str = "StackOverflow";
const USED: &str = "surmise: used ";

/// Runs `program` to its end, and then with this `share` of the fuel that it needs.
pub fn difference(runner: &mut Runner, program: &str, flags: &str, share: f64) -> Result<Option<String>> {
    let reference = runner.metered_reference(program, PLENTY)?;
    let Some(needed) = used(&reference).filter(|_| reference.code() == Some(0)) else { return Ok(None) };
    let whole = runner.run(program, &Mode::Surmise(format!("{flags} --fuel {PLENTY}")))?;
    if let Some(difference) = super::difference(&reference, &whole) {
        return Ok(Some(difference));
    }
    // How deep a recursion gets depends on the size of its frames, and so on the tier.
    if reference.stdout.contains(OVERFLOW) {
        return Ok(None);
    }
    if used(&whole) != Some(needed) {
        return Ok(Some(format!("expected {needed} units of fuel to be used\n  found    {:?}", used(&whole))));
    }

    let fuel = (needed as f64 * share) as u64;
    let expected = ending(&runner.metered_reference(program, fuel)?);
    let found = ending(&runner.run(program, &Mode::Surmise(format!("{flags} --fuel {fuel}")))?);
    Ok((expected != found).then(|| format!("with --fuel {fuel}, expected {expected:?}\n  found    {found:?}")))
}

fn used(run: &Finished) -> Option<u64> {
    run.stderr.lines().find_map(|line| line.strip_prefix(USED)?.split(' ').next()?.parse().ok())
}

/// The status, the output, and the calls that were running when the fuel ran out.
fn ending(run: &Finished) -> (Option<i32>, String, Option<String>) {
    let stack = run.stderr.split_once("surmise: the fuel ran out").map(|(_, stack)| stack.to_owned());
    (run.code(), run.stdout.clone(), stack)
}
