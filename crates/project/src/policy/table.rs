//! Profile by tier.

use crate::config::{Config, Gate, Level, Profile, Tier};

pub fn level(config: &Config, gate: Gate, tier: Tier) -> Level {
    // `goals = "off"` switches off the stories too, unless they have a line of their own.
    let implied = || match config.policy.overridden(Gate::Goals, tier).filter(|_| gate == Gate::Stories)? {
        Level::Off => Some(Level::Off),
        _ => Some(Level::Block),
    };
    config.policy.overridden(gate, tier).or_else(implied).unwrap_or_else(|| row(config.profile, gate)[tier as usize])
}

/// The levels for a quick fix, a standard change and a complex one.
fn row(profile: Profile, gate: Gate) -> [Level; 3] {
    use Level::*;
    let [light, standard, strict] = match gate {
        Gate::FreshChecks | Gate::Design => [[Block; 3]; 3],
        Gate::Push => [[Off; 3], [Notice; 3], [Block; 3]],
        Gate::RiskPaths | Gate::Stories => [[Off; 3], [Block; 3], [Block; 3]],
        Gate::Claims | Gate::WeakenedTests | Gate::Promise => [[Notice; 3], [Block; 3], [Block; 3]],
        Gate::Investigation => [[Off; 3], [Advice; 3], [Block; 3]],
        Gate::Goals | Gate::Intent => [[Off; 3], [Off; 3], [Block; 3]],
        Gate::ScopeDrift => [[Off; 3], [Advice; 3], [Advice; 3]],
        Gate::FailsWithoutChange => [[Off, Off, Block], [Block; 3], [Block; 3]],
        Gate::Mutation => [[Off; 3], [Off, Off, Block], [Off, Block, Block]],
        Gate::Verifier => [[Off; 3], [Off, Off, Block], [Off, Block, Required]],
    };
    match profile {
        Profile::Light => light,
        Profile::Standard => standard,
        Profile::Strict => strict,
    }
}
