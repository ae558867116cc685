<abi-corpus version="2.1">
  <elf-function-symbols>
    <elf-symbol name="vxc_array_3d" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_array_can_save" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_array_free" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_array_load" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_array_save" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_batchnorm_create" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_batchnorm_execute" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_blur_create" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_devices_backend" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_devices_check" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_devices_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_devices_device" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_devices_list" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_explorer_command" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_explorer_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_explorer_image" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_explorer_locate" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_explorer_open" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_explorer_open_volume" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_explorer_options" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_explorer_section" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_fft_create" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_live_create" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_live_create_for" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_live_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_live_finish" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_live_missing" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_live_push" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_live_read" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_live_volume_shape" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_live_write" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_operation_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_operation_execute" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_operation_output" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_operation_verify" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_operation_workspace" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_option_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_option_find" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_options_create" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_options_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_options_set" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_options_set_array" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_options_set_numbers" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_options_suit_output" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_output_discard" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_plan_adjoint" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_plan_claim" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_plan_create" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_plan_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_plan_execute" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_plan_write" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_preview_sections" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_preview_sheet" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_preview_stack" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_preview_volume" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_projector_adjoint" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_projector_create" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_projector_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_projector_forward" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_projector_shapes" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_report_create" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_report_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_report_error" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_report_find" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_report_timing" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_report_value" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_report_warning" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_resample_create" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_scan_calibrate" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_scan_calibrate_to_ini" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_scan_check_output" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_scan_describe" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_scan_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_scan_draw_sections" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_scan_export_survey" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_scan_identify" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_scan_import_survey" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_scan_inspect" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_scan_open" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_scan_open_stack" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_scan_survey" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_scan_take_part" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_scan_volume_shape" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_scan_wrap" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_scan_write_ini" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_simulation_create" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_simulation_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_simulation_options" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_simulation_project" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_simulation_shapes" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_simulation_truth" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_simulation_write" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_type_size" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_version" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
    <elf-symbol name="vxc_watch" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  </elf-function-symbols>
  <abi-instr address-size="64" path="public.c" language="LANG_C11">
    <type-decl name="char" size-in-bits="8" id="a84c031d" />
    <type-decl name="double" size-in-bits="64" id="a0eb0f08" />
    <enum-decl name="vxc_image_kind" id="72890300">
      <underlying-type type-id="9cac1fee" />
      <enumerator name="VXC_IMAGE_VIEW" value="0" />
      <enumerator name="VXC_IMAGE_SINOGRAM" value="1" />
    </enum-decl>
    <enum-decl name="vxc_memory" id="4507a89b">
      <underlying-type type-id="9cac1fee" />
      <enumerator name="VXC_MEMORY_HOST" value="0" />
      <enumerator name="VXC_MEMORY_CUDA" value="1" />
      <enumerator name="VXC_MEMORY_HIP" value="2" />
    </enum-decl>
    <enum-decl name="vxc_status" id="a0a2527a">
      <underlying-type type-id="9cac1fee" />
      <enumerator name="VXC_OK" value="0" />
      <enumerator name="VXC_ERROR_INPUT" value="1" />
      <enumerator name="VXC_ERROR_MEMORY" value="2" />
      <enumerator name="VXC_ERROR_OUTPUT" value="3" />
      <enumerator name="VXC_ERROR_DEVICE" value="4" />
      <enumerator name="VXC_ERROR_WARNING" value="5" />
      <enumerator name="VXC_CANCELLED" value="6" />
      <enumerator name="VXC_ERROR_DATA" value="7" />
    </enum-decl>
    <enum-decl name="vxc_type" id="0f448bf0">
      <underlying-type type-id="9cac1fee" />
      <enumerator name="VXC_UINT8" value="1" />
      <enumerator name="VXC_UINT16" value="2" />
      <enumerator name="VXC_UINT32" value="3" />
      <enumerator name="VXC_INT8" value="4" />
      <enumerator name="VXC_INT16" value="5" />
      <enumerator name="VXC_INT32" value="6" />
      <enumerator name="VXC_FLOAT32" value="7" />
      <enumerator name="VXC_FLOAT64" value="8" />
      <enumerator name="VXC_COMPLEX64" value="9" />
      <enumerator name="VXC_COMPLEX128" value="10" />
    </enum-decl>
    <enum-decl name="vxc_value_kind" id="109d30f4">
      <underlying-type type-id="9cac1fee" />
      <enumerator name="VXC_VALUE_TEXT" value="0" />
      <enumerator name="VXC_VALUE_NUMBERS" value="1" />
      <enumerator name="VXC_VALUE_BOOLEAN" value="2" />
      <enumerator name="VXC_VALUE_PAIRS" value="3" />
    </enum-decl>
    <type-decl name="int" size-in-bits="32" id="95e97e5e" />
    <array-type-def dimensions="1" type-id="3ff5601b" size-in-bits="64" id="e46d7c38">
      <subrange length="2" type-id="f0981eeb" id="52efc4ef" />
    </array-type-def>
    <array-type-def dimensions="1" type-id="9da381c4" size-in-bits="512" id="e9d3a943">
      <subrange length="8" type-id="f0981eeb" id="56e0c0b1" />
    </array-type-def>
    <type-decl name="long int" size-in-bits="64" id="95e97e5f" />
    <class-decl name="vxc_array" size-in-bits="1216" is-struct="yes" visibility="default" id="8e5f2b36">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="data" type-id="eaa32e2f" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="type" type-id="66d7658c" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="96">
        <var-decl name="rank" type-id="3ff5601b" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="shape" type-id="e9d3a943" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="640">
        <var-decl name="strides" type-id="e9d3a943" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="1152">
        <var-decl name="memory" type-id="f38aaf07" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="1184">
        <var-decl name="device" type-id="3ff5601b" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="vxc_backend_info" size-in-bits="384" is-struct="yes" visibility="default" id="5409337c">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="name" type-id="80f4b756" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="built" type-id="80f4b756" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="problem" type-id="80f4b756" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="devices" type-id="3ff5601b" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="note" type-id="80f4b756" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="broken" type-id="3ff5601b" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="vxc_device_info" size-in-bits="256" is-struct="yes" visibility="default" id="b75f5208">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="name" type-id="80f4b756" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="architecture" type-id="80f4b756" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="memory" type-id="9c313c2d" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="processors" type-id="3ff5601b" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="224">
        <var-decl name="engines" type-id="3ff5601b" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="vxc_input" size-in-bits="192" is-struct="yes" visibility="default" id="94d30c4b">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="path" type-id="80f4b756" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="views" type-id="3555bed9" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="options" type-id="fb3824c0" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="vxc_option" size-in-bits="384" is-struct="yes" visibility="default" id="e22a4ae4">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="name" type-id="80f4b756" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="argument" type-id="80f4b756" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="fallback" type-id="80f4b756" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="help" type-id="80f4b756" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="group" type-id="80f4b756" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="uses" type-id="8f92235e" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="vxc_part" size-in-bits="160" is-struct="yes" visibility="default" id="02ca4744">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="index" type-id="3ff5601b" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="32">
        <var-decl name="count" type-id="3ff5601b" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="local_index" type-id="3ff5601b" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="96">
        <var-decl name="local_count" type-id="3ff5601b" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="threads" type-id="3ff5601b" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="vxc_run" size-in-bits="384" is-struct="yes" visibility="default" id="d3fef73a">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="size" type-id="b59d7dce" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="progress" type-id="0ed1172f" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="user" type-id="eaa32e2f" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="stream" type-id="eaa32e2f" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="workspace" type-id="eaa32e2f" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="320">
        <var-decl name="workspace_bytes" type-id="b59d7dce" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="vxc_section" size-in-bits="224" is-struct="yes" visibility="default" id="70f729fc">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="normal" type-id="3ff5601b" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="32">
        <var-decl name="index" type-id="3ff5601b" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="first" type-id="e46d7c38" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="count" type-id="e46d7c38" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="step" type-id="3ff5601b" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="vxc_timing" size-in-bits="128" is-struct="yes" visibility="default" id="74aa4fa7">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="stage" type-id="80f4b756" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="seconds" type-id="a0eb0f08" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="vxc_value" size-in-bits="320" is-struct="yes" visibility="default" id="f147c93a">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="name" type-id="80f4b756" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="text" type-id="80f4b756" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="128">
        <var-decl name="origin" type-id="80f4b756" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="192">
        <var-decl name="kind" type-id="80122fc8" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="224">
        <var-decl name="count" type-id="3ff5601b" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="256">
        <var-decl name="numbers" type-id="a6370261" visibility="default" />
      </data-member>
    </class-decl>
    <class-decl name="vxc_warning" size-in-bits="128" is-struct="yes" visibility="default" id="eced861f">
      <data-member access="public" layout-offset-in-bits="0">
        <var-decl name="code" type-id="80f4b756" visibility="default" />
      </data-member>
      <data-member access="public" layout-offset-in-bits="64">
        <var-decl name="message" type-id="80f4b756" visibility="default" />
      </data-member>
    </class-decl>
    <typedef-decl name="__int32_t" type-id="95e97e5e" id="33f57a65" />
    <typedef-decl name="__int64_t" type-id="95e97e5f" id="0c9942d2" />
    <typedef-decl name="__uint32_t" type-id="f0981eec" id="62f1140c" />
    <typedef-decl name="__uint64_t" type-id="f0981eeb" id="8910171f" />
    <typedef-decl name="int32_t" type-id="33f57a65" id="3ff5601b" />
    <typedef-decl name="int64_t" type-id="0c9942d2" id="9da381c4" />
    <typedef-decl name="size_t" type-id="f0981eeb" id="b59d7dce" />
    <typedef-decl name="uint32_t" type-id="62f1140c" id="8f92235e" />
    <typedef-decl name="uint64_t" type-id="8910171f" id="9c313c2d" />
    <typedef-decl name="vxc_array" type-id="8e5f2b36" id="939bf2d9" />
    <typedef-decl name="vxc_backend_info" type-id="5409337c" id="ddc27841" />
    <typedef-decl name="vxc_device_info" type-id="b75f5208" id="1f943df7" />
    <typedef-decl name="vxc_devices" type-id="9829fb70" id="42bdd027" />
    <typedef-decl name="vxc_explorer" type-id="5d840ada" id="71ecb6eb" />
    <typedef-decl name="vxc_image_kind" type-id="72890300" id="5c22a5ec" />
    <typedef-decl name="vxc_input" type-id="94d30c4b" id="c629e708" />
    <typedef-decl name="vxc_live" type-id="0760cc5f" id="e32727fe" />
    <typedef-decl name="vxc_memory" type-id="4507a89b" id="f38aaf07" />
    <typedef-decl name="vxc_operation" type-id="bcd20396" id="f1648c1d" />
    <typedef-decl name="vxc_option" type-id="e22a4ae4" id="c3994a6d" />
    <typedef-decl name="vxc_options" type-id="9f936bb5" id="084fad3a" />
    <typedef-decl name="vxc_part" type-id="02ca4744" id="4dd4bd01" />
    <typedef-decl name="vxc_plan" type-id="5dce58c2" id="abfe3137" />
    <typedef-decl name="vxc_progress" type-id="d1d5de92" id="0ed1172f" />
    <typedef-decl name="vxc_projector" type-id="a85b4193" id="65512040" />
    <typedef-decl name="vxc_report" type-id="6ae6143b" id="8671d646" />
    <typedef-decl name="vxc_run" type-id="d3fef73a" id="f0613321" />
    <typedef-decl name="vxc_scan" type-id="52ea65d8" id="101d2095" />
    <typedef-decl name="vxc_section" type-id="70f729fc" id="bde45823" />
    <typedef-decl name="vxc_simulation" type-id="421c10c6" id="cac3a283" />
    <typedef-decl name="vxc_status" type-id="a0a2527a" id="8338e68e" />
    <typedef-decl name="vxc_timing" type-id="74aa4fa7" id="aa7b0a7e" />
    <typedef-decl name="vxc_type" type-id="0f448bf0" id="66d7658c" />
    <typedef-decl name="vxc_value" type-id="f147c93a" id="0daf92dd" />
    <typedef-decl name="vxc_value_kind" type-id="109d30f4" id="80122fc8" />
    <typedef-decl name="vxc_warning" type-id="eced861f" id="c1395c58" />
    <type-decl name="unnamed-enum-underlying-type-32" is-anonymous="yes" size-in-bits="32" alignment-in-bits="32" id="9cac1fee" />
    <type-decl name="unsigned int" size-in-bits="32" id="f0981eec" />
    <type-decl name="unsigned long int" size-in-bits="64" id="f0981eeb" />
    <qualified-type-def type-id="a84c031d" const="yes" id="9b45d938" />
    <pointer-type-def type-id="9b45d938" size-in-bits="64" id="80f4b756" />
    <qualified-type-def type-id="80f4b756" const="yes" id="b99c00c9" />
    <pointer-type-def type-id="b99c00c9" size-in-bits="64" id="13956559" />
    <qualified-type-def type-id="a0eb0f08" const="yes" id="c80c3491" />
    <pointer-type-def type-id="c80c3491" size-in-bits="64" id="a6370261" />
    <qualified-type-def type-id="939bf2d9" const="yes" id="4ad83149" />
    <pointer-type-def type-id="4ad83149" size-in-bits="64" id="3555bed9" />
    <qualified-type-def type-id="ddc27841" const="yes" id="f12c7351" />
    <pointer-type-def type-id="f12c7351" size-in-bits="64" id="23f9caa1" />
    <qualified-type-def type-id="1f943df7" const="yes" id="7d5ec407" />
    <pointer-type-def type-id="7d5ec407" size-in-bits="64" id="892ed2d7" />
    <qualified-type-def type-id="42bdd027" const="yes" id="e170a537" />
    <pointer-type-def type-id="e170a537" size-in-bits="64" id="0153eca7" />
    <qualified-type-def type-id="71ecb6eb" const="yes" id="5e500f1b" />
    <pointer-type-def type-id="5e500f1b" size-in-bits="64" id="a907ea23" />
    <qualified-type-def type-id="c629e708" const="yes" id="d1a31278" />
    <pointer-type-def type-id="d1a31278" size-in-bits="64" id="55b5d716" />
    <qualified-type-def type-id="e32727fe" const="yes" id="b187498e" />
    <pointer-type-def type-id="b187498e" size-in-bits="64" id="1bf8ed2c" />
    <qualified-type-def type-id="f1648c1d" const="yes" id="20b3d4cd" />
    <pointer-type-def type-id="20b3d4cd" size-in-bits="64" id="621827a5" />
    <qualified-type-def type-id="c3994a6d" const="yes" id="cfb6285d" />
    <pointer-type-def type-id="cfb6285d" size-in-bits="64" id="72c1b355" />
    <pointer-type-def type-id="72c1b355" size-in-bits="64" id="25ed90ed" />
    <qualified-type-def type-id="084fad3a" const="yes" id="29c1406a" />
    <pointer-type-def type-id="29c1406a" size-in-bits="64" id="fb3824c0" />
    <qualified-type-def type-id="4dd4bd01" const="yes" id="7edb6151" />
    <pointer-type-def type-id="7edb6151" size-in-bits="64" id="2e5a74a1" />
    <qualified-type-def type-id="65512040" const="yes" id="11924410" />
    <pointer-type-def type-id="11924410" size-in-bits="64" id="e341674e" />
    <qualified-type-def type-id="8671d646" const="yes" id="52973d36" />
    <pointer-type-def type-id="52973d36" size-in-bits="64" id="20153314" />
    <qualified-type-def type-id="f0613321" const="yes" id="f419dc31" />
    <pointer-type-def type-id="f419dc31" size-in-bits="64" id="5fb57e81" />
    <qualified-type-def type-id="101d2095" const="yes" id="1ef8db65" />
    <pointer-type-def type-id="1ef8db65" size-in-bits="64" id="10c13d5d" />
    <qualified-type-def type-id="bde45823" const="yes" id="72078833" />
    <pointer-type-def type-id="72078833" size-in-bits="64" id="9adb3f5b" />
    <qualified-type-def type-id="cac3a283" const="yes" id="253890d3" />
    <pointer-type-def type-id="253890d3" size-in-bits="64" id="910c37fb" />
    <qualified-type-def type-id="aa7b0a7e" const="yes" id="5e15c44e" />
    <pointer-type-def type-id="5e15c44e" size-in-bits="64" id="8044296c" />
    <qualified-type-def type-id="0daf92dd" const="yes" id="6daf9ded" />
    <pointer-type-def type-id="6daf9ded" size-in-bits="64" id="72756045" />
    <qualified-type-def type-id="c1395c58" const="yes" id="8b715ee8" />
    <pointer-type-def type-id="8b715ee8" size-in-bits="64" id="45782b66" />
    <pointer-type-def type-id="e8f1df48" size-in-bits="64" id="d1d5de92" />
    <pointer-type-def type-id="3ff5601b" size-in-bits="64" id="4aafb922" />
    <pointer-type-def type-id="9da381c4" size-in-bits="64" id="cb785ebf" />
    <pointer-type-def type-id="b59d7dce" size-in-bits="64" id="78c01427" />
    <pointer-type-def type-id="48b5725f" size-in-bits="64" id="eaa32e2f" />
    <pointer-type-def type-id="939bf2d9" size-in-bits="64" id="2e557c4c" />
    <pointer-type-def type-id="42bdd027" size-in-bits="64" id="bf255e86" />
    <pointer-type-def type-id="bf255e86" size-in-bits="64" id="93d408c4" />
    <pointer-type-def type-id="71ecb6eb" size-in-bits="64" id="0154adb8" />
    <pointer-type-def type-id="0154adb8" size-in-bits="64" id="aa4d3cd6" />
    <pointer-type-def type-id="e32727fe" size-in-bits="64" id="15586c47" />
    <pointer-type-def type-id="15586c47" size-in-bits="64" id="0732af97" />
    <pointer-type-def type-id="f1648c1d" size-in-bits="64" id="27da693c" />
    <pointer-type-def type-id="27da693c" size-in-bits="64" id="d2d36da2" />
    <pointer-type-def type-id="084fad3a" size-in-bits="64" id="cc9d11d5" />
    <pointer-type-def type-id="abfe3137" size-in-bits="64" id="d3198af0" />
    <pointer-type-def type-id="d3198af0" size-in-bits="64" id="2b35952e" />
    <pointer-type-def type-id="65512040" size-in-bits="64" id="c8760b53" />
    <pointer-type-def type-id="c8760b53" size-in-bits="64" id="0ad40f7b" />
    <pointer-type-def type-id="8671d646" size-in-bits="64" id="54e52eab" />
    <pointer-type-def type-id="101d2095" size-in-bits="64" id="b361839e" />
    <pointer-type-def type-id="b361839e" size-in-bits="64" id="1682545c" />
    <pointer-type-def type-id="cac3a283" size-in-bits="64" id="8a4d541c" />
    <pointer-type-def type-id="8a4d541c" size-in-bits="64" id="edbb9102" />
    <class-decl name="vxc_devices" is-struct="yes" visibility="default" is-declaration-only="yes" id="9829fb70" />
    <class-decl name="vxc_explorer" is-struct="yes" visibility="default" is-declaration-only="yes" id="5d840ada" />
    <class-decl name="vxc_live" is-struct="yes" visibility="default" is-declaration-only="yes" id="0760cc5f" />
    <class-decl name="vxc_operation" is-struct="yes" visibility="default" is-declaration-only="yes" id="bcd20396" />
    <class-decl name="vxc_options" is-struct="yes" visibility="default" is-declaration-only="yes" id="9f936bb5" />
    <class-decl name="vxc_plan" is-struct="yes" visibility="default" is-declaration-only="yes" id="5dce58c2" />
    <class-decl name="vxc_projector" is-struct="yes" visibility="default" is-declaration-only="yes" id="a85b4193" />
    <class-decl name="vxc_report" is-struct="yes" visibility="default" is-declaration-only="yes" id="6ae6143b" />
    <class-decl name="vxc_scan" is-struct="yes" visibility="default" is-declaration-only="yes" id="52ea65d8" />
    <class-decl name="vxc_simulation" is-struct="yes" visibility="default" is-declaration-only="yes" id="421c10c6" />
    <type-decl name="void" id="48b5725f" />
    <function-decl name="vxc_array_3d" mangled-name="vxc_array_3d" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_array_3d">
      <parameter type-id="eaa32e2f" name="data" />
      <parameter type-id="66d7658c" name="type" />
      <parameter type-id="9da381c4" name="n0" />
      <parameter type-id="9da381c4" name="n1" />
      <parameter type-id="9da381c4" name="n2" />
      <return type-id="939bf2d9" />
    </function-decl>
    <function-decl name="vxc_type_size" mangled-name="vxc_type_size" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_type_size">
      <parameter type-id="66d7658c" name="type" />
      <return type-id="b59d7dce" />
    </function-decl>
    <function-decl name="vxc_array_load" mangled-name="vxc_array_load" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_array_load">
      <parameter type-id="2e557c4c" name="array" />
      <parameter type-id="80f4b756" name="path" />
      <parameter type-id="cc9d11d5" name="options" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_array_free" mangled-name="vxc_array_free" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_array_free">
      <parameter type-id="2e557c4c" name="array" />
      <return type-id="48b5725f" />
    </function-decl>
    <function-decl name="vxc_array_save" mangled-name="vxc_array_save" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_array_save">
      <parameter type-id="3555bed9" name="array" />
      <parameter type-id="80f4b756" name="path" />
      <parameter type-id="fb3824c0" name="options" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_array_can_save" mangled-name="vxc_array_can_save" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_array_can_save">
      <parameter type-id="3555bed9" name="array" />
      <parameter type-id="80f4b756" name="path" />
      <parameter type-id="13956559" name="inputs" />
      <parameter type-id="fb3824c0" name="options" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_version" mangled-name="vxc_version" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_version">
      <return type-id="80f4b756" />
    </function-decl>
    <function-decl name="vxc_devices_list" mangled-name="vxc_devices_list" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_devices_list">
      <parameter type-id="93d408c4" name="devices" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_devices_destroy" mangled-name="vxc_devices_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_devices_destroy">
      <parameter type-id="bf255e86" name="devices" />
      <return type-id="48b5725f" />
    </function-decl>
    <function-decl name="vxc_devices_backend" mangled-name="vxc_devices_backend" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_devices_backend">
      <parameter type-id="0153eca7" name="devices" />
      <parameter type-id="b59d7dce" name="backend" />
      <return type-id="23f9caa1" />
    </function-decl>
    <function-decl name="vxc_devices_device" mangled-name="vxc_devices_device" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_devices_device">
      <parameter type-id="0153eca7" name="devices" />
      <parameter type-id="b59d7dce" name="backend" />
      <parameter type-id="b59d7dce" name="device" />
      <return type-id="892ed2d7" />
    </function-decl>
    <function-decl name="vxc_devices_check" mangled-name="vxc_devices_check" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_devices_check">
      <parameter type-id="0153eca7" name="devices" />
      <parameter type-id="b59d7dce" name="backend" />
      <parameter type-id="b59d7dce" name="device" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_explorer_open" mangled-name="vxc_explorer_open" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_explorer_open">
      <parameter type-id="aa4d3cd6" name="explorer" />
      <parameter type-id="55b5d716" name="inputs" />
      <parameter type-id="b59d7dce" name="count" />
      <parameter type-id="fb3824c0" name="options" />
      <parameter type-id="a907ea23" name="like" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_explorer_open_volume" mangled-name="vxc_explorer_open_volume" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_explorer_open_volume">
      <parameter type-id="aa4d3cd6" name="explorer" />
      <parameter type-id="80f4b756" name="path" />
      <parameter type-id="fb3824c0" name="options" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_explorer_destroy" mangled-name="vxc_explorer_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_explorer_destroy">
      <parameter type-id="0154adb8" name="explorer" />
      <return type-id="48b5725f" />
    </function-decl>
    <function-decl name="vxc_explorer_locate" mangled-name="vxc_explorer_locate" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_explorer_locate">
      <parameter type-id="0154adb8" name="explorer" />
      <parameter type-id="4aafb922" name="point" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_explorer_section" mangled-name="vxc_explorer_section" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_explorer_section">
      <parameter type-id="0154adb8" name="explorer" />
      <parameter type-id="9adb3f5b" name="section" />
      <parameter type-id="2e557c4c" name="values" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_explorer_image" mangled-name="vxc_explorer_image" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_explorer_image">
      <parameter type-id="0154adb8" name="explorer" />
      <parameter type-id="5c22a5ec" name="kind" />
      <parameter type-id="3ff5601b" name="index" />
      <parameter type-id="95e97e5e" name="corrected" />
      <parameter type-id="2e557c4c" name="values" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_explorer_options" mangled-name="vxc_explorer_options" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_explorer_options">
      <parameter type-id="a907ea23" name="explorer" />
      <parameter type-id="cc9d11d5" name="options" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_explorer_command" mangled-name="vxc_explorer_command" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_explorer_command">
      <parameter type-id="a907ea23" name="explorer" />
      <parameter type-id="80f4b756" name="output" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_live_create" mangled-name="vxc_live_create" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_live_create">
      <parameter type-id="0732af97" name="live" />
      <parameter type-id="66d7658c" name="pixels" />
      <parameter type-id="fb3824c0" name="options" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_live_create_for" mangled-name="vxc_live_create_for" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_live_create_for">
      <parameter type-id="0732af97" name="live" />
      <parameter type-id="66d7658c" name="pixels" />
      <parameter type-id="80f4b756" name="output" />
      <parameter type-id="fb3824c0" name="options" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_live_destroy" mangled-name="vxc_live_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_live_destroy">
      <parameter type-id="15586c47" name="live" />
      <return type-id="48b5725f" />
    </function-decl>
    <function-decl name="vxc_live_volume_shape" mangled-name="vxc_live_volume_shape" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_live_volume_shape">
      <parameter type-id="1bf8ed2c" name="live" />
      <parameter type-id="cb785ebf" name="shape" />
      <return type-id="48b5725f" />
    </function-decl>
    <function-decl name="vxc_live_push" mangled-name="vxc_live_push" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_live_push">
      <parameter type-id="15586c47" name="live" />
      <parameter type-id="9da381c4" name="index" />
      <parameter type-id="3555bed9" name="view" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_live_missing" mangled-name="vxc_live_missing" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_live_missing">
      <parameter type-id="1bf8ed2c" name="live" />
      <parameter type-id="cb785ebf" name="indices" />
      <parameter type-id="9da381c4" name="capacity" />
      <return type-id="9da381c4" />
    </function-decl>
    <function-decl name="vxc_live_read" mangled-name="vxc_live_read" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_live_read">
      <parameter type-id="15586c47" name="live" />
      <parameter type-id="3555bed9" name="volume" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_live_finish" mangled-name="vxc_live_finish" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_live_finish">
      <parameter type-id="15586c47" name="live" />
      <parameter type-id="3555bed9" name="volume" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_live_write" mangled-name="vxc_live_write" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_live_write">
      <parameter type-id="15586c47" name="live" />
      <parameter type-id="80f4b756" name="output" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_watch" mangled-name="vxc_watch" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_watch">
      <parameter type-id="80f4b756" name="input" />
      <parameter type-id="80f4b756" name="output" />
      <parameter type-id="fb3824c0" name="options" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_fft_create" mangled-name="vxc_fft_create" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_fft_create">
      <parameter type-id="d2d36da2" name="operation" />
      <parameter type-id="3555bed9" name="input" />
      <parameter type-id="fb3824c0" name="options" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_blur_create" mangled-name="vxc_blur_create" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_blur_create">
      <parameter type-id="d2d36da2" name="operation" />
      <parameter type-id="3555bed9" name="input" />
      <parameter type-id="fb3824c0" name="options" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_resample_create" mangled-name="vxc_resample_create" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_resample_create">
      <parameter type-id="d2d36da2" name="operation" />
      <parameter type-id="3555bed9" name="input" />
      <parameter type-id="fb3824c0" name="options" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_batchnorm_create" mangled-name="vxc_batchnorm_create" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_batchnorm_create">
      <parameter type-id="d2d36da2" name="operation" />
      <parameter type-id="3555bed9" name="input" />
      <parameter type-id="fb3824c0" name="options" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_operation_destroy" mangled-name="vxc_operation_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_operation_destroy">
      <parameter type-id="27da693c" name="operation" />
      <return type-id="48b5725f" />
    </function-decl>
    <function-decl name="vxc_operation_output" mangled-name="vxc_operation_output" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_operation_output">
      <parameter type-id="621827a5" name="operation" />
      <return type-id="939bf2d9" />
    </function-decl>
    <function-decl name="vxc_operation_workspace" mangled-name="vxc_operation_workspace" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_operation_workspace">
      <parameter type-id="621827a5" name="operation" />
      <return type-id="b59d7dce" />
    </function-decl>
    <function-decl name="vxc_operation_execute" mangled-name="vxc_operation_execute" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_operation_execute">
      <parameter type-id="27da693c" name="operation" />
      <parameter type-id="3555bed9" name="input" />
      <parameter type-id="3555bed9" name="output" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_batchnorm_execute" mangled-name="vxc_batchnorm_execute" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_batchnorm_execute">
      <parameter type-id="27da693c" name="operation" />
      <parameter type-id="3555bed9" name="input" />
      <parameter type-id="3555bed9" name="output" />
      <parameter type-id="3555bed9" name="mean" />
      <parameter type-id="3555bed9" name="variance" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_operation_verify" mangled-name="vxc_operation_verify" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_operation_verify">
      <parameter type-id="621827a5" name="operation" />
      <parameter type-id="3555bed9" name="input" />
      <parameter type-id="3555bed9" name="output" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_option_at" mangled-name="vxc_option_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_option_at">
      <parameter type-id="b59d7dce" name="index" />
      <return type-id="72c1b355" />
    </function-decl>
    <function-decl name="vxc_option_find" mangled-name="vxc_option_find" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_option_find">
      <parameter type-id="25ed90ed" name="option" />
      <parameter type-id="80f4b756" name="name" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_options_create" mangled-name="vxc_options_create" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_options_create">
      <return type-id="cc9d11d5" />
    </function-decl>
    <function-decl name="vxc_options_destroy" mangled-name="vxc_options_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_options_destroy">
      <parameter type-id="cc9d11d5" name="options" />
      <return type-id="48b5725f" />
    </function-decl>
    <function-decl name="vxc_options_set" mangled-name="vxc_options_set" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_options_set">
      <parameter type-id="cc9d11d5" name="options" />
      <parameter type-id="80f4b756" name="name" />
      <parameter type-id="80f4b756" name="text" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_options_set_numbers" mangled-name="vxc_options_set_numbers" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_options_set_numbers">
      <parameter type-id="cc9d11d5" name="options" />
      <parameter type-id="80f4b756" name="name" />
      <parameter type-id="a6370261" name="numbers" />
      <parameter type-id="b59d7dce" name="count" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_options_set_array" mangled-name="vxc_options_set_array" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_options_set_array">
      <parameter type-id="cc9d11d5" name="options" />
      <parameter type-id="80f4b756" name="name" />
      <parameter type-id="3555bed9" name="array" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_options_suit_output" mangled-name="vxc_options_suit_output" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_options_suit_output">
      <parameter type-id="cc9d11d5" name="options" />
      <parameter type-id="80f4b756" name="output" />
      <return type-id="48b5725f" />
    </function-decl>
    <function-decl name="vxc_scan_export_survey" mangled-name="vxc_scan_export_survey" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_scan_export_survey">
      <parameter type-id="10c13d5d" name="scan" />
      <parameter type-id="eaa32e2f" name="bytes" />
      <parameter type-id="78c01427" name="size" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_scan_import_survey" mangled-name="vxc_scan_import_survey" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_scan_import_survey">
      <parameter type-id="b361839e" name="scan" />
      <parameter type-id="eaa32e2f" name="bytes" />
      <parameter type-id="b59d7dce" name="size" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_scan_take_part" mangled-name="vxc_scan_take_part" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_scan_take_part">
      <parameter type-id="b361839e" name="scan" />
      <parameter type-id="2e5a74a1" name="part" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_plan_claim" mangled-name="vxc_plan_claim" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_plan_claim">
      <parameter type-id="d3198af0" name="plan" />
      <parameter type-id="80f4b756" name="output" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_output_discard" mangled-name="vxc_output_discard" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_output_discard">
      <parameter type-id="80f4b756" name="output" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_preview_sections" mangled-name="vxc_preview_sections" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_preview_sections">
      <parameter type-id="80f4b756" name="input" />
      <parameter type-id="fb3824c0" name="options" />
      <parameter type-id="80f4b756" name="path" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_preview_sheet" mangled-name="vxc_preview_sheet" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_preview_sheet">
      <parameter type-id="80f4b756" name="input" />
      <parameter type-id="fb3824c0" name="options" />
      <parameter type-id="80f4b756" name="name" />
      <parameter type-id="80f4b756" name="values" />
      <parameter type-id="80f4b756" name="path" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_preview_volume" mangled-name="vxc_preview_volume" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_preview_volume">
      <parameter type-id="3555bed9" name="volume" />
      <parameter type-id="fb3824c0" name="options" />
      <parameter type-id="80f4b756" name="path" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_projector_create" mangled-name="vxc_projector_create" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_projector_create">
      <parameter type-id="0ad40f7b" name="projector" />
      <parameter type-id="fb3824c0" name="options" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_projector_destroy" mangled-name="vxc_projector_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_projector_destroy">
      <parameter type-id="c8760b53" name="projector" />
      <return type-id="48b5725f" />
    </function-decl>
    <function-decl name="vxc_projector_shapes" mangled-name="vxc_projector_shapes" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_projector_shapes">
      <parameter type-id="e341674e" name="projector" />
      <parameter type-id="cb785ebf" name="views" />
      <parameter type-id="cb785ebf" name="volume" />
      <return type-id="48b5725f" />
    </function-decl>
    <function-decl name="vxc_projector_forward" mangled-name="vxc_projector_forward" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_projector_forward">
      <parameter type-id="c8760b53" name="projector" />
      <parameter type-id="3555bed9" name="volume" />
      <parameter type-id="3555bed9" name="views" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_projector_adjoint" mangled-name="vxc_projector_adjoint" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_projector_adjoint">
      <parameter type-id="c8760b53" name="projector" />
      <parameter type-id="3555bed9" name="views" />
      <parameter type-id="3555bed9" name="volume" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_scan_open" mangled-name="vxc_scan_open" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_scan_open">
      <parameter type-id="1682545c" name="scan" />
      <parameter type-id="80f4b756" name="input" />
      <parameter type-id="fb3824c0" name="options" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_scan_wrap" mangled-name="vxc_scan_wrap" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_scan_wrap">
      <parameter type-id="1682545c" name="scan" />
      <parameter type-id="3555bed9" name="views" />
      <parameter type-id="fb3824c0" name="options" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_scan_destroy" mangled-name="vxc_scan_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_scan_destroy">
      <parameter type-id="b361839e" name="scan" />
      <return type-id="48b5725f" />
    </function-decl>
    <function-decl name="vxc_scan_volume_shape" mangled-name="vxc_scan_volume_shape" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_scan_volume_shape">
      <parameter type-id="10c13d5d" name="scan" />
      <parameter type-id="cb785ebf" name="shape" />
      <return type-id="48b5725f" />
    </function-decl>
    <function-decl name="vxc_scan_describe" mangled-name="vxc_scan_describe" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_scan_describe">
      <parameter type-id="10c13d5d" name="scan" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_scan_write_ini" mangled-name="vxc_scan_write_ini" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_scan_write_ini">
      <parameter type-id="10c13d5d" name="scan" />
      <parameter type-id="80f4b756" name="path" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_scan_check_output" mangled-name="vxc_scan_check_output" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_scan_check_output">
      <parameter type-id="b361839e" name="scan" />
      <parameter type-id="80f4b756" name="output" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_scan_identify" mangled-name="vxc_scan_identify" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_scan_identify">
      <parameter type-id="10c13d5d" name="scan" />
      <parameter type-id="54e52eab" name="identity" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_scan_draw_sections" mangled-name="vxc_scan_draw_sections" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_scan_draw_sections">
      <parameter type-id="b361839e" name="scan" />
      <parameter type-id="80f4b756" name="path" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_scan_survey" mangled-name="vxc_scan_survey" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_scan_survey">
      <parameter type-id="b361839e" name="scan" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_scan_inspect" mangled-name="vxc_scan_inspect" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_scan_inspect">
      <parameter type-id="b361839e" name="scan" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_scan_calibrate" mangled-name="vxc_scan_calibrate" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_scan_calibrate">
      <parameter type-id="b361839e" name="scan" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_scan_calibrate_to_ini" mangled-name="vxc_scan_calibrate_to_ini" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_scan_calibrate_to_ini">
      <parameter type-id="b361839e" name="scan" />
      <parameter type-id="80f4b756" name="path" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_plan_create" mangled-name="vxc_plan_create" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_plan_create">
      <parameter type-id="2b35952e" name="plan" />
      <parameter type-id="b361839e" name="scan" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_plan_destroy" mangled-name="vxc_plan_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_plan_destroy">
      <parameter type-id="d3198af0" name="plan" />
      <return type-id="48b5725f" />
    </function-decl>
    <function-decl name="vxc_plan_execute" mangled-name="vxc_plan_execute" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_plan_execute">
      <parameter type-id="d3198af0" name="plan" />
      <parameter type-id="3555bed9" name="views" />
      <parameter type-id="3555bed9" name="volume" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_plan_adjoint" mangled-name="vxc_plan_adjoint" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_plan_adjoint">
      <parameter type-id="d3198af0" name="plan" />
      <parameter type-id="3555bed9" name="volume" />
      <parameter type-id="3555bed9" name="views" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_plan_write" mangled-name="vxc_plan_write" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_plan_write">
      <parameter type-id="d3198af0" name="plan" />
      <parameter type-id="80f4b756" name="output" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_report_create" mangled-name="vxc_report_create" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_report_create">
      <return type-id="54e52eab" />
    </function-decl>
    <function-decl name="vxc_report_destroy" mangled-name="vxc_report_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_report_destroy">
      <parameter type-id="54e52eab" name="report" />
      <return type-id="48b5725f" />
    </function-decl>
    <function-decl name="vxc_report_error" mangled-name="vxc_report_error" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_report_error">
      <parameter type-id="20153314" name="report" />
      <return type-id="80f4b756" />
    </function-decl>
    <function-decl name="vxc_report_warning" mangled-name="vxc_report_warning" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_report_warning">
      <parameter type-id="20153314" name="report" />
      <parameter type-id="b59d7dce" name="index" />
      <return type-id="45782b66" />
    </function-decl>
    <function-decl name="vxc_report_value" mangled-name="vxc_report_value" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_report_value">
      <parameter type-id="20153314" name="report" />
      <parameter type-id="b59d7dce" name="index" />
      <return type-id="72756045" />
    </function-decl>
    <function-decl name="vxc_report_timing" mangled-name="vxc_report_timing" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_report_timing">
      <parameter type-id="20153314" name="report" />
      <parameter type-id="b59d7dce" name="index" />
      <return type-id="8044296c" />
    </function-decl>
    <function-decl name="vxc_report_find" mangled-name="vxc_report_find" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_report_find">
      <parameter type-id="20153314" name="report" />
      <parameter type-id="80f4b756" name="name" />
      <return type-id="72756045" />
    </function-decl>
    <function-decl name="vxc_simulation_create" mangled-name="vxc_simulation_create" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_simulation_create">
      <parameter type-id="edbb9102" name="simulation" />
      <parameter type-id="fb3824c0" name="options" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_simulation_destroy" mangled-name="vxc_simulation_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_simulation_destroy">
      <parameter type-id="8a4d541c" name="simulation" />
      <return type-id="48b5725f" />
    </function-decl>
    <function-decl name="vxc_simulation_shapes" mangled-name="vxc_simulation_shapes" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_simulation_shapes">
      <parameter type-id="910c37fb" name="simulation" />
      <parameter type-id="cb785ebf" name="views" />
      <parameter type-id="cb785ebf" name="volume" />
      <return type-id="48b5725f" />
    </function-decl>
    <function-decl name="vxc_simulation_project" mangled-name="vxc_simulation_project" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_simulation_project">
      <parameter type-id="8a4d541c" name="simulation" />
      <parameter type-id="3555bed9" name="views" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_simulation_truth" mangled-name="vxc_simulation_truth" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_simulation_truth">
      <parameter type-id="8a4d541c" name="simulation" />
      <parameter type-id="3555bed9" name="volume" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_simulation_options" mangled-name="vxc_simulation_options" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_simulation_options">
      <parameter type-id="910c37fb" name="simulation" />
      <parameter type-id="66d7658c" name="type" />
      <parameter type-id="cc9d11d5" name="options" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_simulation_write" mangled-name="vxc_simulation_write" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_simulation_write">
      <parameter type-id="8a4d541c" name="simulation" />
      <parameter type-id="80f4b756" name="folder" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_scan_open_stack" mangled-name="vxc_scan_open_stack" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_scan_open_stack">
      <parameter type-id="1682545c" name="scan" />
      <parameter type-id="55b5d716" name="inputs" />
      <parameter type-id="b59d7dce" name="count" />
      <parameter type-id="fb3824c0" name="options" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-decl name="vxc_preview_stack" mangled-name="vxc_preview_stack" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="vxc_preview_stack">
      <parameter type-id="55b5d716" name="inputs" />
      <parameter type-id="b59d7dce" name="count" />
      <parameter type-id="fb3824c0" name="options" />
      <parameter type-id="80f4b756" name="name" />
      <parameter type-id="80f4b756" name="values" />
      <parameter type-id="80f4b756" name="path" />
      <parameter type-id="5fb57e81" name="run" />
      <parameter type-id="54e52eab" name="report" />
      <return type-id="8338e68e" />
    </function-decl>
    <function-type size-in-bits="64" id="e8f1df48">
      <parameter type-id="eaa32e2f" />
      <parameter type-id="80f4b756" />
      <parameter type-id="9da381c4" />
      <parameter type-id="9da381c4" />
      <return type-id="95e97e5e" />
    </function-type>
  </abi-instr>
</abi-corpus>