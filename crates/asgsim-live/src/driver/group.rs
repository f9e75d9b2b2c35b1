//! The handle through which async code talks to a running group.

use asgsim_engine::{Engine, Event, GroupView, InstanceView, Refusal};
use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Command, HookResult, InstanceId};
use tokio::sync::broadcast::{self, error::RecvError};
use tokio::sync::{mpsc, oneshot};

use super::notices::{Listener, Notice, Notices, WaitId};

/// Hands over an answer, once the consequences of the call have happened.
pub(super) type Responder = Box<dyn FnOnce() + Send>;

pub(super) enum Request {
    WithEngine(Box<dyn FnOnce(&mut Engine) -> Responder + Send>),
    Advance(Span, oneshot::Sender<Time>),
    Subscribe(Listener),
}

/// A handle to a running group. Clone it freely.
#[derive(Clone, Debug)]
pub struct Group {
    pub(super) requests: mpsc::UnboundedSender<Request>,
    pub(super) events: broadcast::WeakSender<Event>,
}

/// Why a call failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CallError {
    /// The provider would refuse it.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The run is over.
    #[error("the run is over")]
    Over,
}

impl Group {
    /// Gives a command. When this returns, what follows from it at the same instant has happened.
    pub async fn send(&self, command: Command) -> Result<(), CallError> {
        Ok(self.with_engine(move |engine| engine.apply(&command)).await??)
    }

    /// Restarts the heartbeat timer of a notice's wait.
    pub async fn heartbeat(&self, notice: &Notice) -> Result<(), CallError> {
        self.send(Command::RecordLifecycleActionHeartbeat {
            lifecycle_hook_name: notice.hook.clone(),
            instance_id: Some(notice.instance.clone().into()),
            lifecycle_action_token: Some(notice.token.to_string().as_str().into()),
            heartbeat_timeout: None,
        })
        .await
    }

    /// Ends a notice's wait.
    pub async fn complete(&self, notice: &Notice, result: HookResult) -> Result<(), CallError> {
        self.send(Command::CompleteLifecycleAction {
            lifecycle_hook_name: notice.hook.clone(),
            instance_id: Some(notice.instance.clone().into()),
            lifecycle_action_token: Some(notice.token.to_string().as_str().into()),
            lifecycle_action_result: Some(result),
        })
        .await
    }

    /// The whole group as it stands.
    pub async fn view(&self) -> Result<GroupView, CallError> {
        self.with_engine(|engine| engine.view()).await
    }

    /// One instance as it stands, unless it has been terminated. If it is leaving or has had a Spot notice, it takes no
    /// more jobs from now on, since its handler is taken to know that.
    pub async fn instance(&self, id: &InstanceId) -> Result<Option<InstanceView>, CallError> {
        let id = id.clone();
        self.with_engine(move |engine| read_instance(engine, &id)).await
    }

    /// The virtual time.
    pub async fn now(&self) -> Result<Time, CallError> {
        self.with_engine(|engine| engine.now()).await
    }

    /// Moves virtual time on without waiting for any handler, and returns it once all that was due has happened.
    pub async fn advance(&self, by: Span) -> Result<Time, CallError> {
        let (sender, receiver) = oneshot::channel();
        self.ask(Request::Advance(by, sender), receiver).await
    }

    /// The events from now on.
    pub fn events(&self) -> Events {
        Events(self.events.upgrade().map_or_else(|| broadcast::channel(1).1, |sender| sender.subscribe()))
    }

    /// The notices of the waits that are open, and then every later one.
    pub fn notices(&self) -> Notices {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.listen(Box::new(move |notice, _| sender.send(notice.clone()).is_ok()));
        Notices { queue: receiver, group: self.clone() }
    }

    /// Says that a handler has received the notice of a wait, so that its instance takes no more jobs.
    pub(crate) fn acknowledge(&self, WaitId { instance, token }: WaitId) {
        let visit = move |engine: &mut Engine| -> Responder {
            if engine.instance(&instance).is_some_and(|it| it.waits.iter().any(|wait| wait.token == token)) {
                engine.stop_polling(&instance);
            }
            Box::new(|| {})
        };
        _ = self.requests.send(Request::WithEngine(Box::new(visit)));
    }

    pub(crate) fn listen(&self, listener: Listener) {
        _ = self.requests.send(Request::Subscribe(listener));
    }

    /// Runs `work` with exclusive access to the engine, at one instant of virtual time.
    pub(crate) async fn with_engine<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Engine) -> T + Send + 'static,
    ) -> Result<T, CallError> {
        let (sender, receiver) = oneshot::channel();
        let visit = move |engine: &mut Engine| -> Responder {
            let answer = work(engine);
            Box::new(move || _ = sender.send(answer))
        };
        self.ask(Request::WithEngine(Box::new(visit)), receiver).await
    }

    async fn ask<T>(&self, request: Request, answer: oneshot::Receiver<T>) -> Result<T, CallError> {
        self.requests.send(request).map_err(|_| CallError::Over)?;
        answer.await.map_err(|_| CallError::Over)
    }
}

/// An instance, for a handler that asks about it alone. If it is leaving or under a Spot notice, it takes no more jobs.
pub(crate) fn read_instance(engine: &mut Engine, id: &InstanceId) -> Option<InstanceView> {
    engine.stop_polling(id);
    engine.instance(id)
}

/// A subscription to a group's events. One that falls thousands behind loses the oldest, and is told.
#[derive(Debug)]
pub struct Events(broadcast::Receiver<Event>);

/// How many events a slow reader has missed. It can go on to read the later ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the reader fell behind, and missed {0} events")]
pub struct Lagged(pub u64);

impl Events {
    /// The next event, or `None` once the run is over.
    pub async fn next(&mut self) -> Result<Option<Event>, Lagged> {
        match self.0.recv().await {
            Ok(event) => Ok(Some(event)),
            Err(RecvError::Lagged(missed)) => Err(Lagged(missed)),
            Err(RecvError::Closed) => Ok(None),
        }
    }
}
