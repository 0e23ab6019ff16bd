//! A health check is wrong, so Kubernetes restarts or shuns a container that works.

use super::{crash::exit_code, prelude::*};
use crate::{
    facts::{Container, Handler, Probe, Purpose},
    names,
};

pub static KIND: Kind = Kind {
    name: "probes",
    statement: "A workload fails its health checks",
    area: Area::Application,
    role: APPLICATION,
    asks,
    causes: &[
        LIVENESS_PORT,
        LIVENESS_PROTOCOL,
        LIVENESS_TIMING,
        READINESS_PORT,
        READINESS_PROTOCOL,
        PATH,
        NOT_READY,
    ],
};

fn asks(scene: &Scene<'_>, _: bool) -> Vec<String> {
    let mut calls = scene.describe_troubled(&[Stage::Running]);
    // A service mesh rewrites a pod's probes. The template has the originals.
    let is_rewritten = |w: &&Workload<'_>| w.says(&["probe failed*/app-health/"]).is_some();
    let troubled = scene.troubled(&[Stage::Running]).into_iter();
    calls.extend(troubled.filter(is_rewritten).map(|workload| scene.manifest(workload)));
    calls
}

/// The kubelet's word that a probe made it stop a container.
pub const KILLED: &[&str] =
    &["failed liveness probe", "failed startup probe", "is unhealthy, it will be killed"];

const IS_KILLED: Sign =
    Has(|_, w| w.says(KILLED).map(|said| said.at), WEAK, "the kubelet restarts it for that");
const IS_UNREADY: Sign =
    Has(|_, w| w.stuck_at(Stage::Running), HINT, "the pod runs, and is not ready");
const EXITS_BY_ITSELF: Sign =
    Has(exits_by_itself, -FAIR, "the program exits by itself, so any probe would fail");

const LIVENESS_PORT: Cause = Cause {
    name: "liveness_probe_incorrect_port",
    statement: "The liveness probe of {object} checks a port on which it does not listen",
    remedy: "Point the liveness probe of {object} at the port that the container serves",
    check: "kubectl describe pod POD, and compare `Liveness` with `Port`",
    signs: &[
        Finds(|scene| {
            each_workload(scene, |workload| wrong_port(scene, workload, Purpose::Liveness))
        }),
        Says(&["liveness probe*connection refused"], HINT, "nothing listens on the probed port"),
        Says(
            &["liveness probe errored*strconv.atoi", "liveness probe errored*port * not found"],
            PROOF,
            "the probe names a port that the container lacks",
        ),
        IS_KILLED,
        Has(
            |_, w| right_port(w, Purpose::Liveness),
            -FAIR,
            "the probe checks a port that the container declares",
        ),
        EXITS_BY_ITSELF,
    ],
    ..Cause::at(Stage::Running)
};

const READINESS_PORT: Cause = Cause {
    name: "readiness_probe_incorrect_port",
    statement: "The readiness probe of {object} checks a port on which it does not listen",
    remedy: "Point the readiness probe of {object} at the port that the container serves",
    check: "kubectl describe pod POD, and compare `Readiness` with `Port`",
    signs: &[
        Finds(|scene| {
            each_workload(scene, |workload| wrong_port(scene, workload, Purpose::Readiness))
        }),
        Says(&["readiness probe*connection refused"], WEAK, "nothing listens on the probed port"),
        Says(
            &["readiness probe errored*strconv.atoi", "readiness probe errored*port * not found"],
            PROOF,
            "the probe names a port that the container lacks",
        ),
        IS_UNREADY,
        Has(
            |_, w| right_port(w, Purpose::Readiness),
            -FAIR,
            "the probe checks a port that the container declares",
        ),
        Says(KILLED, -WEAK, "a readiness probe restarts nothing"),
        EXITS_BY_ITSELF,
    ],
    ..Cause::at(Stage::Running)
};

const LIVENESS_PROTOCOL: Cause = Cause {
    name: "liveness_probe_incorrect_protocol",
    statement: "The liveness probe of {object} speaks another protocol than its port does",
    remedy: "Change the liveness probe of {object} to what the port speaks: httpGet with the right scheme, grpc or tcpSocket",
    check: "kubectl describe pod POD, and read `Liveness`",
    signs: &[
        Finds(|scene| {
            each_workload(scene, |workload| wrong_protocol(scene, workload, Purpose::Liveness))
        }),
        IS_KILLED,
    ],
    ..Cause::at(Stage::Running)
};

const READINESS_PROTOCOL: Cause = Cause {
    name: "readiness_probe_incorrect_protocol",
    statement: "The readiness probe of {object} speaks another protocol than its port does",
    remedy: "Change the readiness probe of {object} to what the port speaks: httpGet with the right scheme, grpc or tcpSocket",
    check: "kubectl describe pod POD, and read `Readiness`",
    signs: &[
        Finds(|scene| {
            each_workload(scene, |workload| wrong_protocol(scene, workload, Purpose::Readiness))
        }),
        IS_UNREADY,
    ],
    ..Cause::at(Stage::Running)
};

const LIVENESS_TIMING: Cause = Cause {
    name: "liveness_probe_incorrect_timing",
    statement: "The liveness probe of {object} gives up before the container can answer",
    remedy: "Give {object} a startupProbe, or raise initialDelaySeconds, timeoutSeconds and failureThreshold",
    check: "kubectl logs POD --previous, to see whether it was still starting when it was stopped",
    vague: true,
    signs: &[
        Finds(|scene| each_workload(scene, |workload| impatient(scene, workload))),
        IS_KILLED,
        EXITS_BY_ITSELF,
    ],
    ..Cause::at(Stage::Running)
};

const PATH: Cause = Cause {
    name: "probe_incorrect_path",
    statement: "A probe of {object} asks for a path that it does not serve, or that needs a login",
    remedy: "Point the probe of {object} at a health endpoint that exists and needs no credentials",
    check: "kubectl port-forward POD PORT, then curl -i the probe's path",
    signs: &[
        Says(&["probe failed*statuscode: 404"], STRONG, "the probed path does not exist"),
        Says(
            &["probe failed*statuscode: 401", "probe failed*statuscode: 403"],
            STRONG,
            "the probed path needs credentials",
        ),
        Has(|_, w| w.stuck_at(Stage::Running), WEAK, "the pod fails after it starts"),
    ],
    ..Cause::at(Stage::Running)
};

const NOT_READY: Cause = Cause {
    name: "application_not_ready",
    statement: "{object} runs, and reports that it cannot serve",
    remedy: "Find in the log of {object} what its health check waits for",
    check: "kubectl logs POD",
    vague: true,
    signs: &[
        Says(
            &["probe failed*statuscode: 5", "probe failed*not_serving"],
            FAIR,
            "its health check answers that it is unwell",
        ),
        Says(&["readiness probe failed"], HINT, "its readiness probe fails"),
        EXITS_BY_ITSELF,
    ],
    ..Cause::at(Stage::Running)
};

/// The current failures of one sort of probe. A startup probe kills as a liveness probe does.
fn failures<'a>(scene: &Scene<'a>, workload: &Workload<'a>, purpose: Purpose) -> Vec<Said<'a>> {
    let phrases: &[&str] = match purpose {
        Purpose::Readiness => &["readiness probe failed"],
        _ if workload.says(&["failed startup probe"]).is_some() => &["startup probe failed"],
        _ => &["liveness probe failed"],
    };
    let is_current =
        |said: &Said<'_>| !matches!(scene.standing(said, Stage::Running), Standing::Stale(_));
    workload.said.iter().copied().filter(|said| said.says(phrases) && is_current(said)).collect()
}

/// The probes of one sort that use the network, each with its container and its port.
fn probes<'a>(
    workload: &Workload<'a>,
    purpose: Purpose,
) -> Vec<(&'a Container, &'a Probe, &'a str)> {
    let is_startup =
        purpose == Purpose::Liveness && workload.says(&["failed startup probe"]).is_some();
    let purpose = if is_startup { Purpose::Startup } else { purpose };
    let probe = |container: &'a Container| {
        let probe = container.probe(purpose)?;
        Some((container, probe, probe.port.as_deref()?))
    };
    workload.containers().filter_map(probe).collect()
}

/// `kubectl describe` hides the names of ports, so a name is given the benefit of the doubt.
fn is_declared(workload: &Workload<'_>, port: &str) -> bool {
    !names::is_number(port) || workload.containers().flat_map(|c| &c.ports).any(|own| own.is(port))
}

fn right_port(workload: &Workload<'_>, purpose: Purpose) -> Option<Cite> {
    let probes = probes(workload, purpose);
    let all_right = probes.iter().all(|(_, _, port)| is_declared(workload, port));
    probes.first().filter(|_| all_right).map(|(_, probe, _)| probe.at)
}

fn exits_by_itself(_: &Scene<'_>, workload: &Workload<'_>) -> Option<Cite> {
    exit_code(workload, |code| !matches!(code, 0 | 137 | 143))
        .filter(|_| workload.says(KILLED).is_none())
}

fn wrong_port(scene: &Scene<'_>, workload: &Workload<'_>, purpose: Purpose) -> Option<Vec<Clue>> {
    let undeclared = |(container, _, port): &(&Container, _, &str)| {
        !container.ports.is_empty() && !is_declared(workload, port)
    };
    let probes = probes(workload, purpose).into_iter().filter(undeclared);
    let failures = failures(scene, workload, purpose);
    let unanswered = |port: &str| {
        let is_unanswered =
            |said: &&Said<'_>| said.says(&["refused", "failed to connect", "timeout"]);
        failures.iter().filter(is_unanswered).find(|said| said.text.contains(&format!(":{port}")))
    };
    let (container, probe, port, failure) = probes
        .into_iter()
        .find_map(|(c, probe, port)| Some((c, probe, port, unanswered(port)?)))?;
    let others = || container.probes.iter().filter(|other| other.purpose != probe.purpose);
    // Many programs serve their health on a port that nobody declares.
    let is_shared = others().any(|other| other.port.as_deref() == Some(port));
    let mut clues = vec![
        Clue::new(
            probe.at,
            if is_shared { HINT } else { FAIR },
            "the container does not declare the probed port",
        ),
        Clue::new(failure.at, WEAK, "nothing listens on the probed port"),
        Clue::new(container.ports.first()?.at, HINT, "this is the container's port"),
    ];
    let other =
        others().find(|other| other.port.as_deref().is_some_and(|p| is_declared(workload, p)));
    clues.extend(
        other.map(|other| Clue::new(other.at, FAIR, "its other probe checks the declared port")),
    );
    Some(clues)
}

fn wrong_protocol(
    scene: &Scene<'_>,
    workload: &Workload<'_>,
    purpose: Purpose,
) -> Option<Vec<Clue>> {
    const FOREIGN: &[&str] = &[
        "malformed http",
        "server gave http response to https client",
        "first record does not look like a tls handshake",
        "http request to an https server",
        "http2: frame too large",
        "error reading server preface",
        "does not implement the grpc health protocol",
    ];
    const GARBLED: &[&str] =
        &["statuscode: 400", "statuscode: 415", "statuscode: 426", "\": eof", "reset by peer"];
    let answer =
        |purpose, phrases| failures(scene, workload, purpose).into_iter().find(|s| s.says(phrases));
    let other = if purpose == Purpose::Liveness { Purpose::Readiness } else { Purpose::Liveness };
    let restarts =
        workload.worst_pod().is_some_and(|pod| pod.restarts > 1 || pod.ready == Some(true));
    let is_the_one = (purpose == Purpose::Liveness)
        == (restarts || workload.says(KILLED).is_some() && workload.pods.is_empty());
    let odd_one_out = disagreement(workload, purpose);
    let mut clues = if let Some(said) = answer(purpose, FOREIGN) {
        // If both probes are wrong, the one whose effect is seen comes first.
        let weight = if answer(other, FOREIGN).is_none() || is_the_one { PROOF } else { FAIR };
        vec![Clue::new(said.at, weight, "the port answers in another protocol")]
    } else if answer(other, FOREIGN).is_some() {
        return None;
    } else if let Some(said) = answer(purpose, GARBLED) {
        let weight = if said.says(&["statuscode"]) || odd_one_out.is_some() { FAIR } else { HINT };
        vec![Clue::new(said.at, weight, "the port takes the connection, and not the request")]
    } else {
        let failure = *failures(scene, workload, purpose).first()?;
        let is_clear = is_the_one
            && answer(other, GARBLED).is_none()
            && !failure.says(&["statuscode", "refused"]);
        odd_one_out.as_ref().filter(|clue| is_clear && clue.weight >= STRONG)?;
        vec![Clue::new(failure.at, WEAK, "the probe fails")]
    };
    clues.extend(odd_one_out);
    Some(clues)
}

/// A probe that checks the same port as the container's other one, in another way.
fn disagreement(workload: &Workload<'_>, purpose: Purpose) -> Option<Clue> {
    probes(workload, purpose).into_iter().find_map(|(container, probe, _)| {
        let differs = |other: &&Probe| other.port == probe.port && other.handler != probe.handler;
        let other =
            container.probes.iter().find(differs).filter(|_| probe.handler != Handler::Tcp)?;
        let weight = if other.handler == Handler::Tcp { WEAK } else { STRONG };
        Some(Clue::new(
            probe.at,
            weight,
            "its other probe checks the same port in another protocol",
        ))
    })
}

fn impatient(scene: &Scene<'_>, workload: &Workload<'_>) -> Option<Vec<Clue>> {
    /// Few servers start in less than this many seconds.
    const TOO_SHORT: u32 = 10;
    /// Many on a JVM, or with a small CPU limit, need more than this many.
    const SHORT: u32 = 60;
    let unanswered = ["refused", "failed to connect", "timeout", "timed out", "deadline exceeded"];
    let failure =
        failures(scene, workload, Purpose::Liveness).into_iter().find(|s| s.says(&unanswered))?;
    let mut clues = vec![Clue::new(failure.at, WEAK, "the probe gets no answer in time")];
    let guarded = workload
        .containers()
        .filter_map(|c| c.probe(Purpose::Startup).or(c.probe(Purpose::Liveness)));
    if let Some(probe) = guarded.min_by_key(|probe| probe.patience()) {
        clues.push(match probe.patience() {
            ..TOO_SHORT => Clue::new(probe.at, STRONG, "the probe allows only seconds for a start"),
            TOO_SHORT..=SHORT => {
                Clue::new(probe.at, WEAK, "the probe allows a minute at most for a start")
            }
            _ => Clue::new(probe.at, -HINT, "the probe allows minutes for a start"),
        });
    }
    Some(clues)
}
