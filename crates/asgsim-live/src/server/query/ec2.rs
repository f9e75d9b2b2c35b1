//! EC2's `TerminateInstances`, the one call of that service that the engine has. Its protocol differs a little.

use asgsim_engine::Engine;
use asgsim_engine::event::Machine;
use asgsim_scenario::{Command, InstanceId};
use axum::http::StatusCode;
use serde_json::{Value, json};

use super::{Answer, ApiError, Params, unsupported, xml};
use crate::server::Shared;

const VERSION: &str = "2016-11-15";
const XML: xml::Dialect = xml::Dialect { namespace: "http://ec2.amazonaws.com/doc/2016-11-15/", entry: "item" };

pub fn is_ec2_request(action: &str, params: &Params) -> bool {
    action == "TerminateInstances" || params.peek("Version") == Some(VERSION)
}

pub async fn answer(server: &Shared, action: &str, params: Params, request: &str) -> (StatusCode, String) {
    let outcome = match action {
        "TerminateInstances" => {
            server.group.with_engine(|engine| terminate(engine, params)).await.map_err(Into::into).flatten()
        }
        _ => Err(unsupported(action)),
    };
    match outcome {
        Ok(changes) => {
            let body = json!({ "requestId": request, "instancesSet": changes });
            (StatusCode::OK, XML.document("TerminateInstancesResponse", &body))
        }
        Err(error) => {
            let body = json!({ "Errors": { "Error": { "Code": error.code, "Message": error.message } }, "RequestID": request });
            (error.status(), XML.document("Response", &body))
        }
    }
}

fn terminate(engine: &mut Engine, mut params: Params) -> Answer<Vec<Value>> {
    let ids: Vec<InstanceId> = params.numbered("InstanceId", Params::require)?;
    let skip_os_shutdown = params.get("SkipOsShutdown")?.unwrap_or(false);
    if params.get("DryRun")? == Some(true) {
        return Err(ApiError::invalid("The parameter DryRun is not supported by asgsim."));
    }
    params.discard(&["Version"]);
    params.finish()?;
    let change = |id| {
        let unknown = || ApiError::new("InvalidInstanceID.NotFound", format!("The instance ID '{id}' does not exist"));
        let was = engine.instance(id).ok_or_else(unknown)?.machine;
        let is = if was == Machine::Terminated { was } else { Machine::ShuttingDown };
        Ok(json!({ "instanceId": id, "currentState": state(is), "previousState": state(was) }))
    };
    let changes = ids.iter().map(change).collect::<Answer<_>>()?;
    let instance_ids = ids.into_iter().map(Into::into).collect();
    let refused = |refusal: asgsim_engine::Refusal| ApiError::new("OperationNotPermitted", refusal.message);
    engine.apply(&Command::TerminateInstances { instance_ids, skip_os_shutdown }).map_err(refused)?;
    Ok(changes)
}

fn state(machine: Machine) -> Value {
    let code = match machine {
        Machine::Pending => 0,
        Machine::Running => 16,
        Machine::ShuttingDown => 32,
        Machine::Terminated => 48,
        Machine::Stopping | Machine::Hibernating => return json!({ "code": 64, "name": Machine::Stopping }),
        // Stopped, which is also the nearest code for any later state.
        _ => 80,
    };
    json!({ "code": code, "name": machine })
}
