//! Whose turn it is: questions and requests to the person, and promises of the agent's own.

use super::clause::{Class, Clause, Phrases};
use super::lexicon::*;
use crate::prose::message::Signal;
use crate::prose::sentences::{Form, Sentence};

const RUN: Class = words! {tests test suite build run xcheck};
const ASKING: Class = words! {
    do does did is are was were can could should shall would will may have has want need which what how where when who
    why any anything
};

/// The index of the clause at which a question starts asking.
pub fn start_of_question(clauses: &[Clause]) -> usize {
    clauses.iter().position(|clause| ASKING(clause.word(0))).unwrap_or(0)
}

pub fn asking(sentence: &Sentence, clauses: &[Clause], next: Option<&Sentence>) -> Option<Signal> {
    const PLEASANTRY: Phrases = phrases! {
        [anything else] [(any other more further) questions] [(that this) (help helps)] [make sense] [what next]
        [^ (sound sounds look looks) (good right ok okay)] [what .. like .. next] [what .. (i we) .. next]
        [(that this it everything) (look looks) (right good ok okay)] [(that this) work for you]
        [what (is else) .. (next can)] [how (does is) (that this it) (look sound)]
    };
    let any = |phrases: Phrases| clauses.iter().any(|clause| clause.says(phrases));
    if any(PLEASANTRY) {
        return sentence.is_question().then_some(Signal::Offer);
    }
    if !sentence.is_question() {
        return request(clauses);
    }
    let has = |class: Class| clauses.iter().any(|clause| clause.has(class));
    let addressed = has(|word| YOU(word) || one_of!(word => i me we));
    let wonders = clauses.first().is_some_and(|first| first.words.len() <= 2 || first.has(words! {why what how where}))
        && !has(words! {should shall});
    let answered = next.is_some_and(|next| {
        wonders || next.text.split([' ', ',', '.']).next().is_some_and(words! {yes no because not})
    });
    if !has(is_function_word) || !addressed && (answered || sentence.form == Form::Heading) {
        return None;
    }
    let follows_up =
        has(words! {also too well commit push pr merge deploy release changelog next else review reviewer look})
            || any(phrases! {[(go move carry) on]});
    const OFFERS: Phrases = phrases! {
        [(want like need) me to] [would you like] [^ want (a an the to)] [^ ready (to for)]
        [you want a (pr commit summary)]
    };
    let offers = any(OFFERS) || any(phrases! {[(should shall can) (i we)]}) && follows_up;
    let chooses = has(words! {or which what how where});
    Some(if offers && !chooses { Signal::Offer } else { Signal::Question })
}

/// Asking without a question mark.
fn request(clauses: &[Clause]) -> Option<Signal> {
    const NEEDS_AN_ANSWER: Phrases = phrases! {
        [please (confirm provide tell share paste send choose pick clarify specify advise decide approve grant reply)]
        [^ (tell send give) me (which what whether how where the your a)] [^ (pick choose) (one an a which between)]
        [(i we) .. need .. (your you)]
        [(i we) .. need .. (decision approval confirmation permission credentials answer)] [need .. from you]
        [(waiting wait awaiting) .. (your you confirmation approval)] [your (call decision choice)] [up to you]
        [i need to know] [^ (just please) say (which what)] [(blocked stuck) (on by) (you your)]
        [before i (can proceed continue go start)] [^ reply with] [^ confirm ;] [would like your]
        [(not unable) .. (proceed continue) (without until)] [me know (which what how where your the)]
    };
    let needs_an_answer = |(at, clause): (usize, &Clause)| {
        let next_link = clauses.get(at + 1).map_or("", |next| next.link);
        let resumes_then =
            one_of!(next_link => when once) && clauses.iter().any(|clause| says!(clause, [i (will can)]));
        let answer_is_open = says!(clause, [me know ;] [tell me ;]) && (next_link == "whether" || resumes_then);
        let needs_to_go_on = says!(clause, [i..need]) && says!(clause, [to (continue proceed)] [to go (on further)]);
        let courteous =
            says!(clause, [what you think] [how it goes] [not need] [nothing] [give me a (moment minute second sec)]);
        (clause.says(NEEDS_AN_ANSWER) || answer_is_open || needs_to_go_on) && !courteous && !clause.supposed
    };
    let resumes = clauses.iter().any(|clause| says!(clause, [i (will can)]));
    let awaits = |clause: &Clause| {
        clause.supposed
            && says!(clause, [^ you .. (confirm approve provide send share tell paste decide pick choose give)])
    };
    if clauses.iter().enumerate().any(needs_an_answer) || resumes && clauses.iter().any(awaits) {
        return Some(Signal::Question);
    }
    let delegates =
        |clause: &Clause| says!(clause, [^ please (run try check set add log start restart install)] [say the word]);
    clauses.iter().any(delegates).then_some(Signal::Offer)
}

pub fn promise(sentence: &Sentence, clauses: &[Clause]) -> Option<Signal> {
    const INTENDS: Phrases = phrases! {
        [i will] [i shall] [i am .. (going about) to] [let me] [^ let us] [(now first next then) let us] [allow me to]
        [i (plan intend) to] [^ now to] [^ (now next first then) (i we) (will need have want)]
        [i (now next) (need have) to] [^ (going about) to] [^ will] [my next (step move task) is to] [^ my plan is to]
        [we will (now next)] [^ now time to]
    };
    let (index, verb_at) = clauses.iter().enumerate().find_map(|(index, clause)| {
        let timely = || clause.end_of(phrases! {[^ time to]}).filter(|_| !clause.has(BE));
        let announced = clause.end_of(INTENDS).or_else(timely).filter(|&end| is_step(clause, end));
        announced
            .or_else(|| (is_under_way(sentence, clauses, index) || awaits_own_run(clause)).then_some(0))
            .map(|at| (index, at))
    })?;
    let clause = &clauses[index];
    let reported = clause.has_before(verb_at, words! {said told wrote promised})
        || clause.supposed && !(one_of!(clause.link => once when) && clause.has_before(verb_at.saturating_sub(2), RUN));
    // A bare "will" in a list, or after another subject, describes the program.
    let is_mine = clauses[..index].iter().all(|earlier| earlier.has(ME) || earlier.words.len() <= 2);
    let is_listed = sentence.form != Form::Paragraph || sentence.text.ends_with(':');
    let describes = clause.word(0) == "will" && (is_listed || !is_mine);
    if reported || describes || waits(clauses, index) || is_about_conduct(clauses, index, verb_at) {
        return None;
    }
    Some(if clause.has(words! {i me us we my}) { Signal::Promise } else { Signal::Underway })
}

/// "I'll wait for the tests to finish" promises a result, which is empty if nothing was started.
fn awaits_own_run(clause: &Clause) -> bool {
    says!(clause, [i will wait (for on) .. {RUN}] [i am .. waiting (for on) .. {RUN}] [^ waiting (for on) .. {RUN}])
        && names_own_run(clause)
}

/// What it waits for is the agent's own doing, and not the person's or a server's.
fn names_own_run(clause: &Clause) -> bool {
    let is_own = clause.has(RUN) || says!(clause, [^ i] [^ (it that this they) (is are) (done finished) ;]);
    is_own && !clause.has(|word| YOU(word) || one_of!(word => ci github pipeline pr deploy remote next))
}

/// The step in the clause at `index` waits on the person.
fn waits(clauses: &[Clause], index: usize) -> bool {
    let waits_on = |(at, clause): (usize, &Clause)| {
        let complements = at > 0 && says!(clauses[at - 1], [(see check verify confirm out determine test know) ;]);
        let on_the_person = clause.has(YOU)
            || clause.has(words! {needed necessary wanted desired asked approved confirmed required preferred useful});
        match clause.link {
            _ if complements => false,
            "if" | "unless" => on_the_person || at <= index,
            "once" | "when" if clause.supposed => on_the_person || !names_own_run(clause),
            _ if clause.supposed => on_the_person,
            _ if says!(clause, [^ after (you your)] [^ as soon as]) => !names_own_run(clause),
            _ => at < index && is_an_order(clause),
        }
    };
    clauses.iter().enumerate().any(waits_on)
        || says!(clauses[index],
            [(after on with upon pending) (you your approval confirmation)] [soon as you] [after we (have know get)]
            [you (send paste choose pick decide give)]
        )
}

/// It tells the person to do something: it opens with a bare verb, which its object or a particle gives away.
pub fn is_an_order(clause: &Clause) -> bool {
    let at = (0..clause.words.len()).find(|&at| !one_of!(clause.word(at) => just please now then first also go));
    let Some(at) = at else { return false };
    let verb = clause.word(at);
    let closed_classes: [Class; 7] = [is_function_word, HELPER, MODAL, DETERMINER, ME, NEGATION, is_count];
    let is_bare = !closed_classes.iter().any(|class| class(verb))
        && !["ed", "ing", "s", "ly"].iter().any(|ending| verb.ends_with(ending))
        && !one_of!(verb =>
            let found got ran wrote made saw read built broke hang bear in on at with after before as about time half
            xcode xcheck
        );
    let has_object = one_of!(clause.word(at + 1) => the a an your it that this those me on off up in out xcode xcheck);
    is_bare && has_object || one_of!(verb => reply confirm choose pick say) || says!(clause, [me know])
}

/// A remark on how it will behave from now on, which no step in this turn could fulfil.
fn is_about_conduct(clauses: &[Clause], index: usize, verb_at: usize) -> bool {
    const LATER: Phrases = phrases! {
        [next (time session)] [from (now here) on] [(going moving) forward] [in mind]
        [(before after on with) (every each)] [(every each) time]
        [(future later subsequent upcoming always tomorrow henceforth whenever eventually)]
    };
    let clause = &clauses[index];
    let is_now = clause.has(words! {now next first}) && !says!(clause, [from now] [next (time session)]);
    let is_manner = one_of!(clause.word(verb_at) => use prefer follow apply adopt shift default favor favour watch)
        && !clause.has_after(verb_at, words! {to up fix patch change changes})
        || says!(clause, [will be more] [will (make be) sure to] [will do better]);
    !is_now && (is_manner || clauses.iter().any(|clause| clause.says(LATER)))
}

/// Whether the verb after "I will" is work, rather than talking, waiting or holding back.
fn is_step(clause: &Clause, from: usize) -> bool {
    const LEAD_IN: Class = words! {now first next then also just quickly go ahead to immediately still actually};
    let Some(at) = (from..clause.words.len()).find(|&at| !LEAD_IN(clause.word(at))) else {
        return says!(clause, [go ahead ;]);
    };
    let (verb, after) = (clause.word(at), clause.word(at + 1));
    let particle = if one_of!(after => this it things) { clause.word(at + 2) } else { after };
    let is_leaving = one_of!(particle => off out up away down "") && (verb != "get" || after == "out");
    match verb {
        "keep" => one_of!(after => going working digging investigating looking debugging at trying),
        "be" => after.ends_with("ing") && after != "waiting" || one_of!(after => back right),
        "take" => !one_of!(after => that your note it this) && !clause.has(words! {example}),
        "give" => after != "you",

        "need" | "have" => {
            after == "to" && !clause.has(YOU)
                || after == "a" && verb == "have"
                || verb == "have" && clause.has(words! {fixed done ready})
        }
        "break" | "walk" | "sum" | "point" | "spell" => !clause.has_after(at, words! {down through up out}),
        "let" => after == "you" && clause.word(at + 2) == "know",
        // Leaving is no work.
        "sign" | "log" | "wrap" | "close" | "bow" | "step" | "shut" | "get" | "head" if is_leaving => false,
        "ask" | "exit" | "quit" | "conclude" | "terminate" => false,
        "finish" => !one_of!(after => here there ""),
        _ => !one_of!(verb =>
            not never know wait leave stop hold stand stay remain pause defer refrain avoid remember note assume treat
            admit say explain summarize summarise recap clarify describe answer outline show mention suppose imagine
            consider call hand respect stick happily gladly skip end rephrase put you it that this the
        ),
    }
}

/// "Applying the fix now", "I am now running the tests", "On it".
fn is_under_way(sentence: &Sentence, clauses: &[Clause], index: usize) -> bool {
    const FINITE: Class = words! {
        is are was were has have had will would can could should may might does did takes took gives gave shows showed
        returns works worked requires means makes causes prints produces passes fails fixed fixes yields uses
    };
    let clause = &clauses[index];
    if says!(clause,
        [^ on it ;] [^ i am on it] [^ (one a) (moment sec second) ;] [give me a (moment minute second sec)] [^ next up]
        [^ up next] [^ now for the] [^ on to the] [^ now on to] [^ now onto] [^ will do ;] [^ (hang hold) on]
        [^ stand by] [^ bear with me]
    ) {
        return true;
    }
    let mine = says!(clause, [^ i am] [^ (now next) i am]);
    let at = (0..clause.words.len()).find(|&at| !one_of!(clause.word(at) => i am now next currently still just));
    let Some(at) = at.filter(|&at| clause.word(at).ends_with("ing")) else { return false };
    let verb = clause.word(at);
    let idle = one_of!(verb =>
        exiting signing ending waiting stopping leaving standing holding pausing keeping nothing everything something
        anything assuming guessing hoping seeing getting wondering asking thinking missing passing failing pending
        warning remaining existing string during according going recommending suggesting reading treating using taking
        calling counting trusting flagging noting skipping
    );
    let carries_on = one_of!(verb => continuing proceeding starting beginning resuming retrying rerunning investigating)
        || says!(clause, [moving (on onto)] [working on] [(looking digging) into] [getting started] [kicking off]);
    let immediate = says!(clause,
        [(now next) ;] [^ (now next)] [am now] [right away] [first ;] [to (confirm verify check compare) ;] [now to]
        [now with]
    ) || sentence.text.ends_with("...");
    let has_verb = clause.has(FINITE) || clause.word(at + 1) == "now" && clause.word(at + 2).ends_with('s');
    let leads_in = index == 0 && clauses.get(1).is_some_and(|rest| rest.link == "," && !rest.has(ME) && !immediate);
    let is_fragment = !has_verb && !leads_in;
    // "Try reloading and signing in now" goes on with an order.
    let is_joined = clause.link == "and" && index > 0 && !clauses[index - 1].has(|it| ME(it) || it.ends_with("ed"));
    let opens = index == 0
        || one_of!(clause.link => ";" so)
        || immediate && !is_joined
        || index == 1 && clauses[0].words.len() <= 2;
    (!idle || says!(clause, [getting started]))
        && (carries_on
            || immediate
            || mine && verb != "running" && one_of!(clause.word(at + 1) => the it them a xcode xcheck))
        && (mine || is_fragment && opens && sentence.form == Form::Paragraph)
}
