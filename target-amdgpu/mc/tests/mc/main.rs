//! Tests of the crate through its public interface.

mod facts;
mod files;
mod instructions;
mod objects;
mod properties;

use comber_amdgpu_mc::{Inst, Subtarget, encode};

fn subtarget(target_id: &str, features: &str) -> Subtarget {
    target_id.parse::<Subtarget>().unwrap().with_features(features).unwrap()
}

fn bytes_of(inst: &Inst, subtarget: &Subtarget) -> Result<Vec<u8>, String> {
    let mut code = Vec::new();
    encode(inst, subtarget, &mut code).map_err(|error| error.to_string())?;
    Ok(code)
}
