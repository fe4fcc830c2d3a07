//! Runs one scanner behind the boundary.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use oqx_runner::{Error, Home, Output, Policy, Session};

use super::Scanned;
use super::hit;
use super::install::Install;
use super::kinds::Kind;
use super::lineup::Scanner;
use super::output::{Dialect, Remark, Said};
use super::stage::Stage;
use super::target::{Neighbours, Taken, Target};

/// For all the launches of one scanner together.
const USUAL_TIME: Duration = Duration::from_secs(120);
const MOST_OUTPUT: usize = 32 << 20;
const MOST_MEMORY: u64 = 4 << 30;
const LARGEST_FILE: u64 = 256 << 20;
const OTHER_SHELL: &str = " as Bash (end another shell's script in its own name, such as .zsh)";

pub(super) struct Job {
    pub(super) scanner: Scanner,
    pub(super) install: Install,
    pub(super) policy: Policy,
    pub(super) scratch: PathBuf,
    pub(super) neighbours: Neighbours,
}

/// What a scanner said of one file.
#[derive(Clone, Default)]
struct Heard {
    remarks: Vec<Remark>,
    /// Why that may not be all.
    failure: Option<String>,
}

impl Job {
    pub(super) async fn run(self, taken: Vec<(Kind, Arc<Target>)>) -> Vec<Scanned> {
        let (began, mut all) = (Instant::now(), Vec::new());
        for batch in taken.chunks(self.scanner.row.at_once) {
            let left = self.time_limit().saturating_sub(began.elapsed());
            let heard = match self.launch(batch, left).await {
                Ok(heard) => heard,
                Err(why) => vec![Heard { remarks: Vec::new(), failure: Some(why) }; batch.len()],
            };
            for ((_, target), Heard { remarks, failure }) in batch.iter().zip(heard) {
                let hits = hit::on_change(&self.scanner, target, remarks);
                let scanner = self.scanner.name().into();
                all.push(Scanned { scanner, file: target.index, hits, failure });
            }
        }
        all
    }

    async fn launch(&self, batch: &Taken, time: Duration) -> Result<Vec<Heard>, String> {
        let too_slow = || format!("it took more than {:?}", self.time_limit());
        if time.is_zero() {
            return Err(too_slow());
        }
        let stage =
            Stage::new(&self.scratch, batch, &self.neighbours, &self.scanner.words_to_disarm());
        let stage = stage.map_err(|error| format!("its files cannot be written: {error}"))?;
        let output = match self.confined(&stage, time).await {
            Err(Error::TimedOut(_)) => return Err(too_slow()),
            output => output.map_err(|error| error.to_string())?,
        };
        let said = self.scanner.row.dialect.hear(&output)?;
        Ok(self.by_file(said, &stage, batch))
    }

    async fn confined(&self, stage: &Stage, time: Duration) -> Result<Output, Error> {
        let Install { program, grants, variables, .. } = &self.install;
        let mut policy = self.policy.clone().read(stage.files()).read(stage.own());
        policy = grants.iter().fold(policy, Policy::execute);
        policy = variables.iter().fold(policy, |policy, (name, value)| policy.env(name, value));
        policy = policy.env("LC_ALL", "C.UTF-8").env("NO_COLOR", "1").current_dir(stage.files());
        policy = policy.max_memory(MOST_MEMORY).max_file_size(LARGEST_FILE);
        let home = Home::inside(&self.scratch).map_err(Error::Prepare)?;
        let session = Session::new(policy).home(home).time_limit(time).max_output(MOST_OUTPUT);
        session.output(program, self.arguments(stage)).await
    }

    fn arguments(&self, stage: &Stage) -> Vec<OsString> {
        let mut arguments = Vec::new();
        for word in self.scanner.row.arguments.split_whitespace() {
            arguments.push(match word.strip_prefix("{own}/") {
                Some(name) => stage.own().join(name).into(),
                None => word.into(),
            });
        }
        arguments.extend(self.install.arguments.iter().cloned());
        if self.scanner.row.dialect == Dialect::Trivy {
            arguments.push(".".into());
        } else {
            arguments.extend(stage.names.iter().map(OsString::from));
        }
        arguments
    }

    /// A fault that belongs to no one file puts them all in doubt, and takes no hit away.
    fn by_file(&self, said: Said, stage: &Stage, batch: &Taken) -> Vec<Heard> {
        let mut heard = vec![Heard::default(); batch.len()];
        let mut doubt = None;
        if let Some(read) = said.read {
            let read = Vec::from_iter(read.iter().filter_map(|place| stage.number_of(place)));
            for (number, (kind, _)) in batch.iter().enumerate() {
                if *kind != Kind::Terraform && !read.contains(&number) {
                    let complaint = "it passed the file over, which may not parse";
                    heard[number].failure = Some(complaint.into());
                }
            }
        }
        let has_neighbours = !self.neighbours.is_empty();
        for (place, complaint) in said.complaints {
            let placed = place.and_then(|place| stage.number_of(&place));
            match placed.or_else(|| stage.number_named_in(&complaint)) {
                Some(number) => heard[number].failure = Some(complaint),
                None if has_neighbours => {}
                None => doubt = doubt.or(Some(complaint)),
            }
        }
        for remark in said.remarks {
            match stage.number_of(&remark.place) {
                Some(number) if self.scanner.row.unparsed.contains(&remark.rule.as_str()) => {
                    let cure = if batch[number].0 == Kind::Shell { OTHER_SHELL } else { "" };
                    let complaint = format!("the file does not parse{cure}: {}", remark.brief());
                    heard[number].failure.get_or_insert(complaint);
                }
                Some(number) => heard[number].remarks.push(remark),
                None if has_neighbours => {}
                None => {
                    let complaint =
                        format!("it has a hit in no file of its own: {}", remark.brief());
                    doubt = doubt.or(Some(complaint));
                }
            }
        }
        for file in heard.iter_mut().filter(|file| file.failure.is_none()) {
            file.failure.clone_from(&doubt);
        }
        heard
    }

    fn time_limit(&self) -> Duration {
        let seconds = self.scanner.entry().and_then(|entry| entry.seconds);
        seconds.map_or(USUAL_TIME, |seconds| Duration::from_secs(seconds.get().into()))
    }
}
